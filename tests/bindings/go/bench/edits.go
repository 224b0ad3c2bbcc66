package main

import (
	"math"
	"strconv"
	"time"
)

// edit is a row of examples/wiki_edits.sql.
type edit struct {
	Time time.Time `srload:"event_time,wallclock" json:"event_time"`
	details
}

type details struct {
	Channel       string `srload:"channel"        json:"channel"`
	User          string `srload:"user"           json:"user"`
	IsAnonymous   int8   `srload:"is_anonymous"   json:"is_anonymous"`
	IsMinor       int8   `srload:"is_minor"       json:"is_minor"`
	IsNew         int8   `srload:"is_new"         json:"is_new"`
	IsRobot       int8   `srload:"is_robot"       json:"is_robot"`
	IsUnpatrolled int8   `srload:"is_unpatrolled" json:"is_unpatrolled"`
	Delta         int32  `srload:"delta"          json:"delta"`
	Added         int32  `srload:"added"          json:"added"`
	Deleted       int32  `srload:"deleted"        json:"deleted"`
}

var (
	languages  = []string{"en", "vi", "de", "fr", "ru", "es", "zh", "ja"}
	plainNames = []string{
		"Ada", "Brian", "Dennis", "Frances", "Barbara", "Edsger", "Grace", "Margaret",
	}
	nonASCIINames = []string{"Jürgen", "Мария", "山田太郎", "Nguyễn"}
)

// dice draws as examples/wiki_edits.c does.
type dice uint64

func (d *dice) uniform() float64 {
	*d = *d*6364136223846793005 + 1442695040888963407
	return (float64(*d>>32) + 0.5) / (1 << 32)
}

func (d *dice) below(limit int) int {
	return int(d.uniform() * float64(limit))
}

func (d *dice) flag(percent int) int8 {
	if d.below(100) < percent {
		return 1
	}
	return 0
}

func (d *dice) user() string {
	name := `Al "Ace"`
	if percentile := d.below(100); percentile < 5 {
		name = nonASCIINames[d.below(len(nonASCIINames))]
	} else if percentile > 5 {
		name = plainNames[d.below(len(plainNames))]
	}
	return name + strconv.Itoa(d.below(10000))
}

func (d *dice) details() details {
	drawn := details{
		Channel:       "#" + languages[int(math.Pow(d.uniform(), 2)*8)] + ".wikipedia",
		User:          d.user(),
		IsAnonymous:   d.flag(10),
		IsMinor:       d.flag(35),
		IsNew:         d.flag(6),
		IsRobot:       d.flag(40),
		IsUnpatrolled: d.flag(4),
	}
	normal := math.Sqrt(-2*math.Log(d.uniform())) * math.Cos(2*math.Pi*d.uniform())
	if size := int32(math.Exp(4 + 1.8*normal)); d.flag(25) == 1 {
		drawn.Deleted, drawn.Delta = size, -size
	} else {
		drawn.Added, drawn.Delta = size, size
	}
	return drawn
}

func generateEdits() []edit {
	d := dice(20150912)
	at := time.Date(2015, 9, 12, 0, 0, 0, 0, time.UTC)
	edits := make([]edit, 65536)
	for i := range edits {
		at = at.Add(time.Duration(d.below(3)) * time.Second)
		edits[i] = edit{at, d.details()}
	}
	return edits
}
