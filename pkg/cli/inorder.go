package cli

import "context"

// inOrder runs work on several sources at a time, and hands each result to use in the order of the sources.
func inOrder[S, T any](ctx context.Context, sources []S, work func(S) (T, error), use func(T) error) error {
	type result struct {
		value T
		err   error
	}
	const width = 8
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	results, jobs := make(chan chan result, width), make(chan func(), width)
	for range min(width, len(sources)) { // a goroutine for each source would have to grow its stack again
		go func() {
			for job := range jobs {
				job()
			}
		}()
	}
	go func() {
		defer close(results)
		defer close(jobs)
		for i := 0; i < len(sources) && ctx.Err() == nil; i++ {
			slot := make(chan result, 1)
			results <- slot
			jobs <- func() {
				value, err := work(sources[i])
				slot <- result{value, err}
			}
		}
	}()
	for slot := range results {
		r := <-slot
		if r.err == nil && ctx.Err() == nil {
			r.err = use(r.value)
		}
		if r.err != nil {
			cancel(r.err)
		}
	}
	return context.Cause(ctx)
}
