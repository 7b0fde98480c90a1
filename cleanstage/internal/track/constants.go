package track

// The model's fixed constants. docs/tracking-model.md says how each was chosen. A prior comes
// with a weight: the number of trials that it is worth.

// The silent periods after which a tag has departed, unless the diagram says. Between portals a
// long silence is ordinary.
const (
	defaultForget       = 1_000
	defaultPortalForget = 100_000
)

// Bounds on the work for one tag.
const (
	maxReads      = 32 // antennas in a period; the strongest are kept
	maxHypotheses = 16 // carried from one period to the next, beside those that are listed
	maxSlots      = 64 // within a period
	maxCells      = 48 // of a place, beside those of its own antennas
	maxExits      = 16 // from a place with more paths, a tag may go anywhere
	maxLookAhead  = 40 // later sightings
	smallSite     = 16 // the most places among which a silent tag is looked for
	// negligible is the probability below which a hypothesis joins the rest.
	negligible = 2e-5
	// certain is the probability at which hindsight looks no further.
	certain = 0.999
	// The shortcuts apply while a move and a stray read together are rarer than this.
	rareStrays = 1e-4
)

// The trials that tallies remember, so that they follow a site that changes.
const (
	rateMemory   = 3_000
	signalMemory = 1_000
	siteMemory   = 20_000
	moveMemory   = 100_000
	routeMemory  = 200
)

// Hearing.
const (
	priorOwn     = 0.8  // the chance of a read by a place's own antenna
	priorOutside = 0.25 // and by any other, though by no more than one in all
	classWeight  = 5.0
	cellWeight   = 6.0 // of the site's rate, in that of one antenna at one place
	guessedWorth = 0.3 // of a trial by the tracker's own belief, beside a labelled one
	// No rate is so near 0 or 1 that one read settles a matter.
	maxRate   = 0.98
	leastRate = 0.01 // as a share of the site's rate for that kind of antenna
	// A read makes a cell if the tag is this likely to be there, and usualHits make it usual.
	cellChance = 0.4
	usualHits  = 2.0
	// ownLead is the least, as a log, by which being read by its own antennas puts a place ahead.
	ownLead = 1.0

	spotWeight  = 12.0 // of a place's rate, in that of one stay
	spotMemory  = 28.0
	spotCeiling = 0.5 // of a stay's rate, as a share of an own antenna's
)

// Silence.
const (
	silenceLevels = 12
	// silenceDecay is the assumed chance of a read at each level, as a share of that at the last.
	silenceDecay     = 0.7
	audibilityWeight = 20.0
)

// Signals, in standard deviations of all the site's.
const (
	ruleWeight        = 1.35
	taughtRuleWeight  = 0.35
	printWeight       = 0.2
	taughtPrintWeight = 0.7
	taughtHalf        = 10.0 // the labelled periods at which a place is half taught
	evidenceCap       = 5.5  // the most that one period's signals say, as a log
	unlikeness        = 7.0  // the most that a fingerprint can fit worse than none, as a log

	ruleMargin    = 1.2  // how far below the loudest a read still counts for its place
	absoluteShare = 0.4  // of the site's usual loudest, in the loudest that is meant
	gainShare     = 0.25 // of an antenna's usual signal, which is taken to be its gain
	missPenalty   = 0.5  // the loudness of an own antenna that should have read a tag
	// An antenna that misses a tag keeps holdTrust of its recent level, which fades over holdFor reads due.
	holdTrust = 0.85
	holdFor   = 2.0
	// That trust takes holdCrowd reads by other places for each tag. One is assumed, worth holdWeight trials.
	holdCrowd  = 0.25
	holdWeight = 10.0

	ownLift        = 1.0  // how much louder an antenna is assumed to hear its own place
	guessedCap     = 30.0 // the most reads that beliefs are worth, in a fingerprint's mean
	labelsOust     = 0.3  // how fast labelled reads take their place
	vagueness      = 1.5  // the extra variance of a mean that is only assumed
	varianceWeight = 7.0
	minCommon      = 0.15 // the least and the most of an error's variance that all antennas share
	maxCommon      = 0.6
	minCountSpread = 0.35 // of the roots of counts, when they stand in for signals

	stayWorth    = 400.0 // the most periods that one stay teaches
	noveltyPower = 0.3
)

// A place's prior weight, as a log for each period.
const (
	occupancyWeight  = 0.2
	maxOccupancy     = 3.0
	taughtFavour     = 0.5
	uncoveredPenalty = 1.0
	uncoveredHalf    = 25.0
	uncoveredLoud    = 0.8 // its loudness once taught, where reads are contested
)

// A tag's recent signals.
const (
	levelStep   = 0.5
	meanMemory  = 30.0
	trailLength = 10.0 // misses
	minActivity = 0.05
	maxActivity = 4.0
	// Signals are all noise if their mean foretells them with stillRatio of their level's error, and
	// none are at stillWidth more. That takes stillMemory periods to tell, and a new antenna leaves unsure.
	stillRatio   = 0.87
	stillWidth   = 0.25
	stillMemory  = 25.0
	unsure       = 5.0
	maxStillness = 9.0
	maxExcuse    = 1.5
)

// Moves.
const (
	priorMove       = 0.06
	priorMoveWeight = 10.0
	minMove         = 1e-5
	maxMove         = 0.5
	// For its first newFor periods a tag has a rate apart.
	newFor      = 6
	priorEarly  = 0.35
	earlyWeight = 30.0
	// A tag's own record counts by half once restlessWeight moves were due, and a place's at dwellWeight.
	restlessWeight = 6.0
	restlessMemory = 30.0
	dwellWeight    = 3.0
	// unseenMoves bounds the chance of a move during one silence, and gapWorth the periods that it counts for.
	unseenMoves = 0.4
	gapWorth    = 8.0

	priorOffPath = 0.25
	priorReturn  = 0.3
	priorNearby  = 0.1
	minNearby    = 0.15 // below which no exit is worth it
	shareWeight  = 10.0 // of those three
	routeWeight  = 5.0
	minExit      = 0.3 // the share of departures that makes a route an exit, with no path
	maxTenure    = 1000.0
	tenureLoss   = 0.1

	// settledChance is the probability at which a tag has surely moved.
	settledChance = 0.99
)

// Portals.
const (
	priorSkip = 0.02
	ghost     = 0.002 // the chance of a read of a tag that is not there, beside one at the end of a path
	// A silence is long from longSilence periods, and counts for no more than longestSilence.
	longSilence    = 8
	longestSilence = 200
	portalLong     = 0.5
	portalMoves    = 0.2
	portalCrowd    = 0.2
)

// Dark antennas.
const (
	// An antenna is flagged when its silence is this many times less likely if it works.
	darkRatio = 30_000.0
	// outageWeight is the silent periods at a place after which each says half as much.
	outageWeight = 3.0
	// The chance that a silence is an outage is outageScale times the rate at which they are flagged.
	priorOutage       = 0.001
	priorOutageWeight = 300.0
	outageScale       = 10.0
	maxOutage         = 0.03
	// Lulls are a habit of an antenna that has had one in fewer than this many periods of reading.
	habitualLulls = 50.0
	// An antenna is busy if it reads this many tags in a period.
	busyReads = 5
	// Where reads are more contested than this, tags can leave an antenna with no other gaining any.
	barelyContested = 0.1
)

// The output.
const (
	// A hypothesis has a tuple if it is this probable, or is its tag's likeliest.
	plausible       = 0.005
	plausibleIfRead = 0.0005
	// A place takes over from the one shown when it is hysteresis times as likely. Until then the two
	// are stated as even, and it comes first only with a slightLead, or more where reads are contested.
	hysteresis    = 5.0
	slightLead    = 1.3
	contestedLead = 2.8

	// Errors begin to last at uncontested outside reads for each tag, and one more adds lastingGain.
	uncontested = 0.15
	lastingGain = 1.35
	// usualFreshness is the freshness at which that holds.
	usualFreshness  = 0.7
	hindsightTemper = 0.3
	// stillTemper is the stillness that halves the power.
	stillTemper = 9.0
	// fairDoubt is how much the signals may say against a place, as a log, for tempering to help it.
	fairDoubt = 3.5
	// temperedPlaces is how many are tempered one by one.
	temperedPlaces = 4

	// A tag's rehearsal ends this many periods after its last label.
	rehearsalLapse    = 30
	calibrationWeight = 0.3
	calibrationPrior  = 2.0
)
