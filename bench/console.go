package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/reel/reel/bench/internal/web"
)

// browser is signed in to a server's console.
type browser struct {
	*server
	client *http.Client
}

func (s *server) signIn() browser {
	b := browser{s, &http.Client{Jar: must(cookiejar.New(nil)), Transport: web.Client.Transport}}
	response, err := b.client.PostForm(s.url+"/console/signin", url.Values{"token": {web.Token}})
	check(err)
	check(response.Body.Close())
	return b
}

// time returns how long the server takes over a page, which must hold a text. Nothing is rendered.
func (b browser) time(page, text string) string {
	path, _, _ := strings.Cut("/console/"+page, "?")
	return duration(b.lab.median(func() {
		response, err := b.client.Get(b.url + "/console/" + page)
		check(err)
		defer response.Body.Close()
		html := string(must(io.ReadAll(response.Body)))
		expect(response.StatusCode == http.StatusOK && response.Request.URL.Path == path && strings.Contains(html, text),
			"the console's page %s is %s at %s, and should show %q", page, response.Status, response.Request.URL, text)
	}))
}
