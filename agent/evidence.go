package agent

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// confident is the least confidence at which a resolved name casts no doubt on what follows from it.
const confident = 0.9

// A Reference names an object as the store last returned it.
type Reference struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	// Version is 0 for an object that was only seen as a link.
	Version uint64 `json:"version,omitempty"`
}

// evidence is what the store and the user have told a run. Nothing that the model wrote is in it.
type evidence struct {
	Objects map[string]observedObject `json:"objects"`
	// Words are the words shaped like IDs anywhere in the store's answers, such as a part number.
	Words map[string]bool `json:"words"`
	// Named are the words of the user.
	Named map[string]bool `json:"named"`
	// Answered is set once the store has answered a question, if only with "not found".
	Answered bool `json:"answered"`
	// Bare is set once it has answered one about the data without an object: a sum, or "none".
	Bare bool `json:"bare"`
	// Doubt is a name that did not resolve with confidence.
	Doubt string `json:"doubt,omitempty"`
	// FirstRead is the earliest commit at which the model has read anything that a proposal could rest on.
	FirstRead string `json:"firstRead,omitempty"`
	// Current has a later commit for an action on an object, once the model knows of the changes up to it.
	Current map[string]string `json:"current,omitempty"`
}

type observedObject struct {
	Reference
	// ReadAt is the step that first returned the object's version.
	ReadAt int `json:"readAt,omitempty"`
	// VersionAt is the step that first returned its latest version.
	VersionAt int `json:"versionAt,omitempty"`
	// Mention is the name that first resolved to the object.
	Mention string `json:"mention,omitempty"`
}

func newEvidence() evidence {
	return evidence{Objects: map[string]observedObject{}, Words: map[string]bool{}, Named: map[string]bool{}}
}

var wordPattern = regexp.MustCompile(`(?:[A-Za-z][A-Za-z0-9]*://)?[A-Za-z0-9]+(?:[-_:./#]+[A-Za-z0-9]+)*`)

// noteUserText records the words of the user's message.
func (e *evidence) noteUserText(text string) {
	for _, word := range wordPattern.FindAllString(text, -1) {
		e.Named[word] = true
	}
}

// noteAnswer records an answer of the store, and returns the number of references in it.
func (e *evidence) noteAnswer(answer json.RawMessage, step int) (references int) {
	e.Answered = true
	var value any
	_ = json.Unmarshal(answer, &value) // no answer holds nothing
	return e.walk(value, step, true)
}

// walk finds references only where the store makes them, not in values that a caller or the data
// supplied.
func (e *evidence) walk(value any, step int, structural bool) (references int) {
	switch value := value.(type) {
	case string:
		for _, word := range wordPattern.FindAllString(value, -1) {
			e.Words[word] = true
		}
	case []any:
		for _, element := range value {
			references += e.walk(element, step, structural)
		}
	case map[string]any:
		id, _ := value["id"].(string)
		if kind, _ := value["type"].(string); structural && id != "" && kind != "" {
			version, _ := value["version"].(float64)
			e.noteObject(Reference{id, kind, uint64(version)}, step)
			references++
		}
		for key, member := range value {
			if key != "params" && key != wire.ReadAt { // Params are the model's own words, echoed.
				references += e.walk(member, step, structural && key != "properties" && key != "result")
			}
		}
	}
	return references
}

func (e *evidence) noteObject(seen Reference, step int) {
	s := e.Objects[seen.ID]
	if seen.Version > s.Version {
		s.VersionAt = step
	}
	s.ID, s.Type, s.Version = seen.ID, seen.Type, max(s.Version, seen.Version)
	if s.ReadAt == 0 && seen.Version > 0 {
		s.ReadAt = step
	}
	e.Objects[seen.ID] = s
}

// noteAsked lets an answer repeat the IDs that the user named, now that the store has been asked
// about them: "there is no such order" needs that.
func (e *evidence) noteAsked(arguments string) {
	for _, word := range wordPattern.FindAllString(arguments, -1) {
		if e.Named[word] {
			e.Words[word] = true
		}
	}
}

// noteResolution remembers which name led to which objects. Call it after noteAnswer.
func (e *evidence) noteResolution(mention string, answer json.RawMessage) {
	type match struct {
		ID         string
		Confidence float64
	}
	var resolution struct {
		Object     *match
		Candidates []match
	}
	if json.Unmarshal(answer, &resolution) != nil {
		return
	}
	matches := resolution.Candidates
	if resolution.Object != nil {
		matches = append(matches, *resolution.Object)
	}
	for _, m := range matches {
		if s, ok := e.Objects[m.ID]; ok && s.Mention == "" {
			s.Mention = mention
			e.Objects[m.ID] = s
		}
		if resolution.Object == nil || m.Confidence < confident {
			e.Doubt = mention
		}
	}
}

// resolveDoubt is given the objects that a question to the user names. If the candidates for the
// doubtful name are among them, the choice is the user's from here on.
func (e *evidence) resolveDoubt(asked []Reference) {
	if !slices.ContainsFunc(asked, func(r Reference) bool { return e.Objects[r.ID].Mention == e.Doubt }) {
		return
	}
	for id, s := range e.Objects {
		if s.Mention == e.Doubt {
			s.Mention = ""
			e.Objects[id] = s
		}
	}
	e.Doubt = ""
}

// mentionOf returns the words from which the server should judge how sure the choice of a target is.
// An order reached through a doubtful customer is doubtful too, and looking it up again by its ID
// must not clear that.
func (e *evidence) mentionOf(id string) string {
	switch {
	case e.Named[id]:
		return ""
	case e.Doubt != "":
		return e.Doubt
	default:
		return e.Objects[id].Mention
	}
}

// cite returns the objects that a reply rests on: those that it lists and those that its text names.
// A question to the user may repeat the user's words; an answer may not, until the store was asked.
func (e *evidence) cite(text string, listed []string, isAnswer bool) ([]Reference, *client.Error) {
	var cited []Reference
	var unknown []string
	consider := func(word string, claimed bool) {
		if s, ok := e.Objects[word]; ok && !slices.Contains(cited, s.Reference) {
			cited = append(cited, s.Reference)
		} else if !ok && claimed && !slices.Contains(unknown, word) {
			unknown = append(unknown, word)
		}
	}
	for _, id := range listed {
		consider(id, true)
	}
	for _, word := range e.wordsOf(text) {
		consider(word, e.looksLikeID(word) && !e.Words[word] && (isAnswer || !e.Named[word]))
	}
	switch {
	case len(unknown) > 0:
		return nil, fault.New(UngroundedAnswer, "The store never returned %s. Cite only what the tools returned.", strings.Join(unknown, ", "))
	case isAnswer && !e.Answered:
		return nil, fault.New(UngroundedAnswer, "Nothing has been read from the store. Look the facts up first.")
	case isAnswer && len(cited) == 0 && len(e.Objects) > 0 && !e.Bare:
		return nil, fault.New(UngroundedAnswer, "Give the IDs of the objects that the answer rests on.")
	}
	return cited, nil
}

// wordsOf splits a reply, in which a slash may be prose: "ord-1/ord-2".
func (e *evidence) wordsOf(text string) (words []string) {
	for _, word := range wordPattern.FindAllString(text, -1) {
		if e.Words[word] || strings.Contains(word, "://") {
			words = append(words, word)
		} else {
			words = append(words, strings.Split(word, "/")...)
		}
	}
	return words
}

// looksLikeID is true of an IRI, of a word like ord-4821, and of one that starts as a known ID does.
func (e *evidence) looksLikeID(word string) bool {
	cut := strings.IndexAny(word, "-_:")
	if cut < 0 || !unicode.IsLetter(rune(word[0])) {
		return false
	}
	if strings.ContainsFunc(word, unicode.IsDigit) || strings.Contains(word, "://") {
		return true
	}
	for id := range e.Objects {
		if strings.HasPrefix(id, word[:cut+1]) {
			return true
		}
	}
	return false
}
