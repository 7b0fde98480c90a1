package mqtt

import (
	"fmt"
	"io"

	"github.com/eclipse/paho.golang/packets"
	v3 "github.com/eclipse/paho.mqtt.golang/packets"
)

// toVersion3 translates one of the packets that we send. It drops the properties,
// which 3.1.1 lacks.
func toVersion3(packet packets.Packet) v3.ControlPacket {
	// The standard fixes these flags for SUBSCRIBE and UNSUBSCRIBE.
	const requestQoS = 1
	switch p := packet.(type) {
	case *packets.Connect:
		return &v3.ConnectPacket{
			FixedHeader: v3.FixedHeader{MessageType: v3.Connect}, ProtocolName: p.ProtocolName, ProtocolVersion: 4,
			ClientIdentifier: p.ClientID, CleanSession: p.CleanStart, Keepalive: p.KeepAlive,
			UsernameFlag: p.UsernameFlag, Username: p.Username, PasswordFlag: p.PasswordFlag, Password: p.Password,
		}
	case *packets.Publish:
		header := v3.FixedHeader{MessageType: v3.Publish, Qos: p.QoS, Retain: p.Retain}
		return &v3.PublishPacket{FixedHeader: header, MessageID: p.PacketID, TopicName: p.Topic, Payload: p.Payload}
	case *packets.Subscribe:
		return &v3.SubscribePacket{
			FixedHeader: v3.FixedHeader{MessageType: v3.Subscribe, Qos: requestQoS}, MessageID: p.PacketID,
			Topics: []string{p.Subscriptions[0].Topic}, Qoss: []byte{p.Subscriptions[0].QoS},
		}
	case *packets.Unsubscribe:
		header := v3.FixedHeader{MessageType: v3.Unsubscribe, Qos: requestQoS}
		return &v3.UnsubscribePacket{FixedHeader: header, MessageID: p.PacketID, Topics: p.Topics}
	case *packets.Puback:
		return &v3.PubackPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Puback}, MessageID: p.PacketID}
	case *packets.Pubrec:
		return &v3.PubrecPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Pubrec}, MessageID: p.PacketID}
	case *packets.Pubcomp:
		return &v3.PubcompPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Pubcomp}, MessageID: p.PacketID}
	case *packets.Pingreq:
		return v3.NewControlPacket(v3.Pingreq)
	}
	return v3.NewControlPacket(v3.Disconnect)
}

// readVersion3 reads a packet from a broker, and translates it.
func readVersion3(wire io.Reader) (packets.Packet, error) {
	packet, err := v3.ReadPacket(wire)
	if err != nil {
		return nil, err
	}
	none := new(packets.Properties)
	switch p := packet.(type) {
	case *v3.ConnackPacket:
		return &packets.Connack{SessionPresent: p.SessionPresent, ReasonCode: connackReason(p.ReturnCode), Properties: none}, nil
	case *v3.PublishPacket:
		return &packets.Publish{
			PacketID: p.MessageID, QoS: p.Qos, Retain: p.Retain, Topic: p.TopicName, Payload: p.Payload, Properties: none,
		}, nil
	case *v3.PubackPacket:
		return &packets.Puback{PacketID: p.MessageID}, nil
	case *v3.PubrelPacket:
		return &packets.Pubrel{PacketID: p.MessageID}, nil
	case *v3.SubackPacket:
		return &packets.Suback{PacketID: p.MessageID, Reasons: p.ReturnCodes}, nil
	case *v3.UnsubackPacket:
		return &packets.Unsuback{PacketID: p.MessageID}, nil
	case *v3.PingrespPacket:
		return new(packets.Pingresp), nil
	}
	return nil, fmt.Errorf("the broker sent a packet that it should not: %T", packet)
}

func connackReason(returnCode byte) byte {
	switch returnCode {
	case v3.Accepted:
		return packets.ConnackSuccess
	case v3.ErrRefusedBadProtocolVersion:
		return packets.ConnackUnsupportedProtocolVersion
	case v3.ErrRefusedIDRejected:
		return packets.ConnackInvalidClientID
	case v3.ErrRefusedServerUnavailable:
		return packets.ConnackServerUnavailable
	case v3.ErrRefusedBadUsernameOrPassword, v3.ErrRefusedNotAuthorised:
		return packets.ConnackBadUsernameOrPassword
	}
	return packets.ConnackUnspecifiedError
}
