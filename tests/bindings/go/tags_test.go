package tests

import (
	"testing"

	"libsrload.invalid/srload"
)

type Audit struct {
	Author string `json:"created_by"`
	Token  string `json:"-"`
}

type Private struct{ Password string }

func TestARowFallsBackToItsJSONTags(t *testing.T) {
	type account struct {
		ID       int    `json:"k,string"`
		Password string `json:"-"`
		Dash     int    `json:"-,"`
		Level    int    `json:"level,omitempty"`
		Name     string `json:"other" srload:"name"`
		Rank     int    `json:"place" srload:",omitzero"`
		Audit
		*Private `json:"-"`
	}
	create(t, "DUPLICATE", "password VARCHAR(9), token VARCHAR(9), `-` INT, "+
		`level INT DEFAULT "7", name VARCHAR(9), place INT, created_by VARCHAR(9)`)
	sink := open(t, nil)
	appendAll(t, sink, []account{
		{1, "secret", 2, 3, "n", 4, Audit{"me", "secret"}, &Private{"secret"}}, {ID: 2},
	})
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT * FROM t ORDER BY k",
		`[1,null,null,2,3,"n",4,"me"]`, `[2,null,null,0,0,"",null,""]`)
}

func TestAnEmbeddedStructWithAJSONNameIsOneColumn(t *testing.T) {
	type hidden struct{ A int }
	create(t, "DUPLICATE", "v JSON")
	sink := open(t, nil)
	ok(t, sink.Append(ctx, struct {
		K     int
		Audit `json:"v"`
	}{1, Audit{"me", "secret"}}))
	fails(t, sink.Append(ctx, struct {
		K      int
		hidden `json:"v"`
	}{}), srload.ErrRow, "invalid_value", "")
	ok(t, sink.Close(ctx))
	wantRows(t, "SELECT * FROM t", `[1,{"created_by":"me"}]`)
}
