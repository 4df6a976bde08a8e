package cloud

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

var (
	errStalled    = errors.New("no more of the reply came in time")
	errUnanswered = errors.New("no answer in time")
)

// watchful is a transport that gives up on a request or a reply whose body stops moving.
type watchful struct {
	*http.Transport
	patience time.Duration
}

func (w watchful) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	request = request.WithContext(ctx)
	sent := &sentBody{ReadCloser: request.Body, patience: w.patience, cancel: cancel}
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = sent
	}
	reply, err := w.Transport.RoundTrip(request)
	if sent.end() && err != nil {
		err = errUnanswered
	}
	if err != nil {
		cancel()
		return nil, err
	}
	reply.Body = watchedBody{reply.Body, w.patience, cancel}
	return reply, nil
}

// sentBody cancels a request if too long passes after a read of its body, with neither another nor a reply.
type sentBody struct {
	io.ReadCloser
	patience time.Duration
	cancel   context.CancelFunc

	mu    sync.Mutex
	alarm *time.Timer
	ended bool
}

func (b *sentBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended {
		return n, err
	} else if b.alarm == nil {
		b.alarm = time.AfterFunc(b.patience, b.cancel)
	} else {
		b.alarm.Reset(b.patience)
	}
	return n, err
}

// end stops the watch, and reports whether it has canceled the request.
func (b *sentBody) end() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ended = true
	return b.alarm != nil && !b.alarm.Stop()
}

type watchedBody struct {
	body     io.ReadCloser
	patience time.Duration
	cancel   context.CancelFunc
}

func (b watchedBody) Read(p []byte) (int, error) {
	alarm := time.AfterFunc(b.patience, b.cancel)
	n, err := b.body.Read(p)
	if !alarm.Stop() {
		return n, errStalled
	}
	return n, err
}

func (b watchedBody) Close() error {
	defer b.cancel()
	return b.body.Close()
}
