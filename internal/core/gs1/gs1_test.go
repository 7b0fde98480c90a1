package gs1

import (
	"strings"
	"testing"
)

// The values agree with those of the Python package epcpy.
func TestEveryScheme(t *testing.T) {
	for text, want := range map[string]string{
		"30552B82BE3EDC0A1EF2A4F0":        "sgtin:4907183.588656.43468891376 54907183886562 43468891376",
		"0x3074 257b f719 4e40 0000 1a85": "sgtin:0614141.812345.6789 80614141123458 6789",
		"3109011151410A8862000000":        "sscc:4312879425.0690274 043128794256902745",
		"320A449680118D0200240908":        "sgln:9740648465.70.1108103923976",
		"335028920289681808000088":        "grai:05317637.9632.103213432968 103213432968",
		"34600880F00004420253001F":        "giai:009130737665.283506835487",
		"35A12806200090C380021404":        "gid:168984674.2316.15032521732 15032521732",
		"2C442E3D7204E52DB2221A58":        "gdti:06206230567.2.1295773735512 1295773735512",
		"2D855C3829E821A4C7000000":        "gsrn:46737215297.107719",
		"2ECD613ED8F16ADF91000000":        "gsrnp:370404751.23781265",
		"2F6434147455931C9B810E76":        "usdod:CAGEY1.54148533878 54148533878",
		"3CA084482008013502192804":        "cpi:142036435456.618.35203076 35203076",
		"3FA39905E900815C80342804":        "sgcn:988941008928..496799520772 496799520772",
	} {
		epc, valid := Decode(text)
		got := strings.Join(strings.Fields(epc.URI()+" "+epc.GTIN()+" "+epc.SSCC()+" "+epc.Serial()), " ")
		if !valid || got != "urn:epc:id:"+want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestWhatIsNoEPC(t *testing.T) {
	for text, why := range map[string]string{
		"E28011606000020800001C2A":   "a chip's own number",
		"3074257BF7194E4000001A":     "too short",
		"3074257BF7194E4000001A8500": "too long",
		"3074257BF7194E4000001A8G":   "not hexadecimal",
		"307C257BF7194E4000001A85":   "partition 7",
		"3077FFFFFF194E4000001A85":   "a company of too many digits",
		"3C85103A8C665C9105513088":   "a reference of too many digits",
		"3300420500A9786BE0059001":   "a reference where there is room for none",
		"3109011151410A8862000001":   "a reserved bit",
		"3FA39905E900800000000002":   "a coupon's serial with no 1 before it",
		"2F6204F4F4F4F4FC9B810E76":   "a supplier with the letter O",
	} {
		if epc, valid := Decode(text); valid {
			t.Errorf("%s (%s) was read as %s", text, why, epc.URI())
		}
	}
}
