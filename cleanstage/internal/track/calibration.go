package track

// Labels show how often the tracker would have been wrong. A labelled tag's own belief
// cannot tell, since each label sets it right. So the tag has a second belief that is
// never told, and each label marks that as it would have been put out under several
// temperatures. The output then takes those that have done best.

import "math"

// temperings are the powers that are tried, beside the one that is assumed.
var temperings = [...]float64{0.5, 0.7, 1, 1.4, 2, 2.8}

// calibration holds the squared error of the likeliest place's probability under each tempering.
type calibration struct {
	marks  float64
	errors [len(temperings)]float64
}

// A rehearsal is the belief that a tag would have had without its latest labels.
type rehearsal struct {
	opinion
	// label is the place of the last label that was sure, or none, and labelledAt the period of the last.
	label      int32
	labelledAt int64
}

// rehearse takes a tag's rehearsal through the period, and marks it by any labels. The
// tag's own belief is still that of the period before.
func (f *filter) rehearse(g *tag, o *observation) {
	if g.rehearsal != nil && f.period-g.rehearsal.labelledAt > rehearsalLapse {
		g.rehearsal = nil
	}
	if g.rehearsal == nil {
		if len(o.labels) == 0 {
			return
		}
		g.rehearsal = &rehearsal{label: none}
		g.rehearsal.hypotheses = append(g.rehearsal.hypotheses, g.hypotheses...)
		g.rehearsal.rest = g.rest
	}
	r := g.rehearsal
	b := &f.spare
	b.load(&r.opinion, len(f.site.places), g.home)
	m := f.copyMemory(&g.memory)
	m.settled = none
	f.pretending = true
	f.observe(b, m, &observation{frame: o.frame, reads: o.reads, silent: o.silent})
	f.pretending = false
	b.sort()
	b.keep(&r.opinion)
	if len(o.labels) > 0 {
		r.labelledAt = f.period
		f.mark(b, o.labels, f.temperOf(m, 1/f.now.lasting), stayWeight(g.stay))
	}
}

// mark scores a sorted belief against some labels.
func (f *filter) mark(b *belief, labels []label, power, weight float64) {
	if len(b.slots) == 0 {
		return
	}
	var right, total float64
	for _, l := range labels {
		total += float64(l.weight)
		if l.place == b.slots[0].place {
			right += float64(l.weight)
		}
	}
	// Mistakes at a place that is still being taught will not be made again.
	weight *= min(total, 1) * square(saturation(f.site.places[labels[0].place].taught, taughtHalf))
	c := &f.shard.calibration
	c.marks += weight
	for i, tempering := range temperings {
		b.propose()
		b.dismiss(&b.slots[0], b.slots[0].place)
		order := f.rank(b)
		temper(order, &b.rest, tempering*power)
		c.errors[i] += weight * square(order[0].stated-right/total)
	}
}

func (c *calibration) add(other *calibration) {
	c.marks += other.marks
	for i := range c.errors {
		c.errors[i] += other.errors[i]
	}
	if c.marks > siteMemory {
		c.marks /= 2
		for i := range c.errors {
			c.errors[i] /= 2
		}
	}
}

// tempering returns the factor for the assumed power: a geometric mean of the temperings, each
// weighted by how well it has done and by how near to 1 it is.
func (c *calibration) tempering() float64 {
	if c.marks == 0 {
		return 1
	}
	var sum, total float64
	var costs [len(temperings)]float64
	least := math.Inf(1)
	for i, tempering := range temperings {
		distance := math.Log(tempering)
		costs[i] = calibrationWeight*c.errors[i] + calibrationPrior*distance*distance
		least = min(least, costs[i])
	}
	for i, tempering := range temperings {
		weight := math.Exp(least - costs[i])
		sum += weight * math.Log(tempering)
		total += weight
	}
	return math.Exp(sum / total)
}
