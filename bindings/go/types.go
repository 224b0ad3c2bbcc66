package srload

import "strings"

// sqlType is a column's type as a tree, so that each part of a nested value knows its own. nil is
// a type that is not known.
type sqlType struct {
	name   string
	parts  []*sqlType
	fields map[string]*sqlType // The keys are names in lower case.
}

// parseType reads a type as the library writes it, such as "MAP<INT,STRUCT<`a` DECIMAL(9,2)>>", and
// also returns the text that follows it.
func parseType(text string) (*sqlType, string) {
	end := strings.IndexAny(text+",", "(<,>")
	t, rest := &sqlType{name: text[:end]}, text[end:]
	if strings.HasPrefix(rest, "(") {
		_, rest, _ = strings.Cut(rest, ")")
	}
	if !strings.HasPrefix(rest, "<") {
		return t, rest
	}
	t.fields = map[string]*sqlType{}
	for mark := "<"; strings.HasPrefix(rest, mark); mark = "," {
		var name string
		var part *sqlType
		if rest = rest[1:]; t.name == "STRUCT" {
			name, rest, _ = strings.Cut(strings.TrimPrefix(rest, "`"), "` ")
		}
		part, rest = parseType(rest)
		t.parts, t.fields[foldCase(name)] = append(t.parts, part), part
	}
	return t, strings.TrimPrefix(rest, ">")
}

func (t *sqlType) is(name string) bool {
	return t != nil && t.name == name
}

func (t *sqlType) isFloat() bool {
	return t.is("FLOAT") || t.is("DOUBLE")
}

func (t *sqlType) part(of string, index int) *sqlType {
	if t.is(of) && index < len(t.parts) {
		return t.parts[index]
	}
	return nil
}

func (t *sqlType) member(name string) *sqlType {
	if t.is("STRUCT") {
		return t.fields[foldCase(name)]
	}
	return t.part("MAP", 1)
}
