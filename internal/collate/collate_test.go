package collate

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEachKeyGetsItsDataInOrder(t *testing.T) {
	table, err := New()
	if err != nil {
		t.Fatal(err)
	}
	defer table.Close()
	random, want := rand.New(rand.NewPCG(1, 2)), map[string][]byte{}
	var keys []string
	for i := range 3 * bufferPieces {
		key, data := fmt.Sprint(random.IntN(1+i/100)), fmt.Append(nil, i)[:random.IntN(2)]
		if i == bufferPieces/2 {
			data = bytes.Repeat([]byte("x"), bufferSize+1)
		}
		if _, known := want[key]; !known {
			keys = append(keys, key)
		}
		want[key] = append(want[key], data...)
		if err := table.Add(key, data); err != nil {
			t.Fatal(err)
		}
	}
	if err := table.Finish(); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(table.Keys, keys) {
		t.Error("the keys are not in the order in which they came")
	}
	for _, key := range append(keys, "absent") {
		if got, err := table.Get(key); err != nil || !bytes.Equal(got, want[key]) {
			t.Fatalf("key %s has %.40q (%v), want %.40q", key, got, err, want[key])
		}
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	table, err := New()
	if err != nil {
		t.Fatal(err)
	}
	table.Close()
	if table.Add("a", make([]byte, bufferSize)) == nil || table.Finish() == nil {
		t.Error("data was dropped in silence")
	}
}
