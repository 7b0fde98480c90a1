package jsonsplit

// The columns' paths are merged into a trie of keys, which the parser descends beside
// the record. A key that is not in it leads to nothing wanted, so its value is only checked.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// A node is a place in a record that is wanted, or that leads to one.
type node struct {
	cells   []int // the cells of a row that take its value
	members []member
	// indexed means that its members include places in an array.
	indexed bool
}

type member struct {
	key string
	*node
}

// steps splits a path such as "data.tags[0].epc" into keys.
func steps(path string) []string {
	path = strings.TrimPrefix(strings.TrimSpace(path), "$.")
	return strings.Split(strings.NewReplacer("[]", "", "[*]", "", "[", ".", "]", "").Replace(path), ".")
}

func isIndex(key string) bool {
	_, err := strconv.ParseUint(key, 10, 32)
	return err == nil
}

// treeOf returns the tree of the places that the selectors ask for.
func treeOf(selectors []endpoint.Selector) *node {
	root := &node{}
	for i, selector := range selectors {
		keys := steps(selector.Name)
		if selector.Position > 0 {
			keys = []string{strconv.Itoa(selector.Position - 1)}
		}
		trail := []*node{root}
		for j, key := range keys {
			next := trail[j].member(key, j == len(keys)-1)
			// A key may itself have dots in it, as when a record has been flattened.
			for k, ancestor := range trail[:j] {
				ancestor.members = append(ancestor.members, member{strings.Join(keys[k:j+1], "."), next})
			}
			trail = append(trail, next)
		}
		leaf := trail[len(keys)]
		leaf.cells = append(leaf.cells, i)
		if strings.Contains(selector.Name, "[") { // or brackets, as in "speed [m/s]"
			root.members = append(root.members, member{selector.Name, leaf})
		}
	}
	return root
}

// member returns the node under a key, adding it if need be. Leaves that differ
// in case stay apart, for a record that has both t and T.
func (n *node) member(key string, leaf bool) *node {
	i := slices.IndexFunc(n.members, func(m member) bool { return m.key == key || !leaf && sheet.SameName(m.key, key) })
	if i >= 0 {
		return n.members[i].node
	}
	n.indexed = n.indexed || isIndex(key)
	child := &node{}
	n.members = append(n.members, member{key, child})
	return child
}

// find returns the node under a key, or nil, and whether it is spelled exactly.
func (n *node) find(key []byte) (_ *node, exact bool) {
	for _, m := range n.members {
		if m.key == string(key) {
			return m.node, true
		}
	}
	padded := len(key) > 0 && (key[0] == ' ' || key[len(key)-1] == ' ')
	for _, m := range n.members {
		if (len(m.key) == len(key) || padded) && sheet.SameName(m.key, string(key)) {
			return m.node, false
		}
	}
	return nil, false
}
