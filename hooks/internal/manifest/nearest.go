package manifest

import (
	"slices"
	"strings"
)

// Nearest returns the name that word is most likely a misspelling of, if any is close.
func Nearest(word string, names []string) (string, bool) {
	fold := strings.NewReplacer("_", "", "-", "")
	typed := fold.Replace(strings.ToLower(word))
	limit := max(1, len(typed)/3)
	best, bestDistance := "", limit+2
	for _, name := range slices.Sorted(slices.Values(names)) {
		right := fold.Replace(strings.ToLower(name))
		score := limit + 2
		if gap := len(typed) - len(right); max(gap, -gap) <= limit {
			if edits := distance(typed, right); edits <= limit {
				score = edits
			}
		}
		// "bucket" for "bucketName" is no typo, but the best guess where there is none.
		if score > limit && min(len(typed), len(right)) >= 4 && (strings.Contains(right, typed) || strings.Contains(typed, right)) {
			score = limit + 1
		}
		if score < bestDistance {
			best, bestDistance = name, score
		}
	}
	return best, best != ""
}

// Misspells tells whether word is name with a small slip, and so hardly the name of something else.
func Misspells(word, name string) bool {
	limit := min(3, len(name)/4)
	return word != name && len(word) <= len(name)+limit && distance(strings.ToLower(word), strings.ToLower(name)) <= limit
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			if i == 0 || j == 0 {
				rows[i][j] = i + j
				continue
			}
			change := 1
			if a[i-1] == b[j-1] {
				change = 0
			}
			rows[i][j] = min(rows[i-1][j]+1, rows[i][j-1]+1, rows[i-1][j-1]+change)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				rows[i][j] = min(rows[i][j], rows[i-2][j-2]+1)
			}
		}
	}
	return rows[len(a)][len(b)]
}
