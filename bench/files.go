package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"github.com/reel/reel/bench/internal/proc"
	"github.com/reel/reel/bench/internal/seed"
)

// files shows that memory does not follow a file's size, by giving each command one file and then another of ten times that size.
func files(l *lab) {
	header("Command", "File", "Time", "MB/s", "Peak memory")
	for _, sessions := range []int{l.big / 10, l.big} {
		l.apart(func(l *lab) {
			source, target := l.tempDir(), l.tempDir()
			check(seed.Fill(l.ctx, source, seed.Plan{Config: l.config(), Sessions: sessions, Steps: 10, Size: 1024}))
			file, export := l.export(source)
			size := sizeOf(file)
			show := func(name string, run proc.Run) {
				row("`"+name+"`", megabytes(size), duration(run.Took), number(float64(size)/1e6/run.Took.Seconds()), mebibytes(run.Peak))
			}
			show("export --all", export)
			show("verify FILE", l.prints(fmt.Sprint(sessions, " verified"), l.reel(target, "verify", file)))
			show("replay FILE", l.prints(fmt.Sprint(sessions, " identical"), l.reel(target, "replay", file)))
			show("import FILE", l.prints(fmt.Sprint(sessions, " imported"), l.reel(target, "import", file)))
			again, _ := l.export(target)
			expect(digestOf(again) == digestOf(file), "what was imported is not what is exported")
		})
	}
}

func digestOf(path string) string {
	file, digest := must(os.Open(path)), sha256.New()
	defer file.Close()
	must(io.Copy(digest, file))
	return string(digest.Sum(nil))
}
