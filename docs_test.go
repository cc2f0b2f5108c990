package objectmatcher_test

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/cli"
)

func filesEndingIn(t *testing.T, suffix string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, suffix) {
			return err
		}
		text, err := os.ReadFile(name)
		files[name] = string(text)
		return err
	}))
	return files
}

func TestTheDocsShowRealCodeAndRealOutput(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	compiled := ""
	for _, code := range filesEndingIn(t, ".go") {
		compiled += squeeze(code)
	}
	checked := 0
	for page, text := range filesEndingIn(t, ".md") {
		for _, block := range regexp.MustCompile("(?s)```(go|console)\n(.*?)```").FindAllStringSubmatch(text, -1) {
			checked++
			if block[1] == "go" {
				require.True(t, strings.Contains(compiled, squeeze(block[2])), "%s: no Go file has\n%s", page, block[2])
				continue
			}
			command, want, _ := strings.Cut(block[2], "\n")
			_, args, _ := strings.Cut(command, "objectmatcher ")
			var got strings.Builder
			cli.Run(strings.Fields(args), nil, &got, &got)
			require.Equal(t, want, got.String(), "%s: %s", page, command)
		}
	}
	require.NotZero(t, checked)
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages, anchorOf := filesEndingIn(t, ".md"), strings.NewReplacer(" ", "-", ",", "", "`", "")
	for page, text := range pages {
		text = regexp.MustCompile("(?s)```.*?```").ReplaceAllString(text, "") // a generic function looks like a link
		for _, link := range regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`).FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			require.FileExists(t, target, page)
			anchors := []string{""}
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(pages[target], -1) {
				anchors = append(anchors, anchorOf.Replace(strings.ToLower(heading[1])))
			}
			require.Contains(t, anchors, link[2], "%s links to %s", page, target)
		}
	}
}
