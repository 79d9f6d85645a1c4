package memory

import (
	"strings"
	"testing"

	"github.com/reel/reel/pkg/plugin"
)

func TestKeywordRanking(t *testing.T) {
	entries := []plugin.Entry{
		{Key: "home_city", Text: "The user lives in Lisbon."},
		{Key: "allergy", Text: "The user is allergic to peanuts."},
		{Key: "order", Text: "The user ordered a peanut-free cake, order 1042, to be delivered on Friday morning."},
		{Key: "住址", Text: "我住在北京朝阳区"},
		{Key: "旅行", Text: "我去过南京，喜欢那里的鸭血粉丝汤"},
		{Key: "宠物", Text: "我有一只猫，叫Mimi"},
	}
	for query, want := range map[string]string{
		"Where do I live?":    "home_city",
		"which CITY":          "home_city",
		"any peanut in it?":   "allergy order",
		"user allergies":      "allergy home_city order",
		"１０４２":                "order",
		"what is the weather": "",
		"北京天气怎么样":             "住址 旅行",
		"我的猫叫什么":              "宠物",
		"mimi":                "宠物",
		"我在吗":                 "",
		"?!":                  "",
	} {
		var keys []string
		for _, entry := range best(entries, keywordScores(query, entries), 5, func(score float64) bool { return score > 0 }) {
			keys = append(keys, entry.Key)
		}
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestStores(t *testing.T) {
	ann, alike := plugin.Owner{User: "ann"}, plugin.Owner{Session: "ann"}
	save := func(owner plugin.Owner, key, text string) change {
		return change{Owner: owner, Key: key, Text: text}
	}
	embed := func(key, text string) change {
		return change{plugin.Entry{Owner: ann, Key: key, Text: text, Embedding: plugin.Embedding{Model: "m", Vector: plugin.Vector{0.1, -2}}}, true}
	}
	for name, s := range map[string]store{"heap": &heapStore{}, "file": newFileStore(t.TempDir(), "notes", "log")} {
		t.Run(name, func(t *testing.T) {
			update := func(from, to uint64, changes ...change) {
				if err := s.update(plugin.Checkpoint{Seq: from}, plugin.Checkpoint{Seq: to}, changes); err != nil {
					t.Fatal(err)
				}
			}
			expect := func(at uint64, count int) {
				t.Helper()
				checkpoint, _ := s.checkpoint()
				counted, _ := s.count(ann)
				if listed, err := s.list(ann); err != nil || checkpoint.Seq != at || counted != count || len(listed) != count {
					t.Errorf("at %v, counted %d and listed %v, %v", checkpoint, counted, listed, err)
				}
			}
			update(0, 1, save(ann, "a", "old"), save(ann, "a", "new"), save(ann, "b", "kept"), save(ann, "c", "gone"), save(ann, "c", ""), save(alike, "d", "apart"))
			update(0, 2, save(ann, "late", "from a process that has fallen behind"))
			expect(1, 2)

			update(1, 2, embed("a", "old"), embed("b", "kept"), embed("c", "gone"))
			expect(2, 2)
			if a, _ := s.get(ann, "a"); a.Text != "new" || a.Embedding.Model != "" {
				t.Errorf("a late embedding changed %+v", a)
			}
			if b, _ := s.get(ann, "b"); len(b.Embedding.Vector) != 2 || b.Embedding.Vector[0] != 0.1 {
				t.Errorf("the embedding was not kept: %+v", b)
			}

			update(2, 0)
			expect(0, 0)
		})
	}
}

func TestAnOwnerWhoForgetsAllTakesNoRoom(t *testing.T) {
	s, owner := &heapStore{}, plugin.Owner{Session: "s"}
	changes := []change{{Owner: owner, Key: "k", Text: "saved"}, {Owner: owner, Key: "k"}}
	if err := s.update(plugin.Checkpoint{}, plugin.Checkpoint{Seq: 1}, changes); err != nil || len(s.owners) != 0 {
		t.Errorf("it holds %v, %v", s.owners, err)
	}
}
