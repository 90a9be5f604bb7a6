// Package manual_test checks the links between the pages of the manual.
package manual_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```.*?^```")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	root := os.DirFS("../..")
	linked := map[string]bool{"README.md": true}
	all := pages(t, root)
	for _, page := range all {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, root, page), ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
				linked[target] = true
			}
			if _, err := fs.Stat(root, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, match[1])
			} else if anchor != "" && !slices.Contains(anchors(prose(t, root, target)), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, match[1])
			}
		}
	}
	for _, page := range all {
		if !linked[page] {
			t.Errorf("no page links to %s", page)
		}
	}
}

func pages(t *testing.T, root fs.FS) (all []string) {
	for _, pattern := range []string{"README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md"} {
		found, err := fs.Glob(root, pattern)
		if err != nil || found == nil {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		all = append(all, found...)
	}
	return all
}

// prose is a page without its blocks of code.
func prose(t *testing.T, root fs.FS, page string) string {
	text, err := fs.ReadFile(root, page)
	if err != nil {
		t.Fatal(err)
	}
	return fencedBlock.ReplaceAllString(string(text), "")
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}
