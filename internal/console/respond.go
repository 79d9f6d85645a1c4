package console

import (
	"net/http"
	"net/url"

	"github.com/a-h/templ"

	"github.com/reel/reel/pkg/protocol"
)

// link returns the URL of a page. Its query is given as names and values, and leaves out the empty ones.
func link(page string, query ...string) string {
	values := url.Values{}
	for i := 0; i < len(query); i += 2 {
		if query[i+1] != "" {
			values.Set(query[i], query[i+1])
		}
	}
	return (&url.URL{Path: Path + page, RawQuery: values.Encode()}).String()
}

func eventLink(id string, seq uint64) string { return link("sessions/"+id, "at", decimal(seq)) }

func byHTMX(r *http.Request) bool { return r.Header.Get("HX-Request") != "" }

func redirect(w http.ResponseWriter, r *http.Request, to string) error {
	if byHTMX(r) {
		w.Header().Set("HX-Redirect", to)
	} else {
		http.Redirect(w, r, to, http.StatusSeeOther)
	}
	return nil
}

// show writes a page. If err is set, the page itself says so.
func show(w http.ResponseWriter, r *http.Request, page templ.Component, err error) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if err != nil {
		w.WriteHeader(protocol.Refuse(err).Error.Code.HTTPStatus())
	}
	_ = page.Render(r.Context(), w) // only writing can fail, and a visitor who has gone needs no answer
	return nil
}

// nothingNew answers a request whose page stays as it is.
func nothingNew(w http.ResponseWriter) error {
	w.Header().Set("HX-Replace-Url", "false")
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// fail shows an error as a page or, if a page asked in the background, as a notice on that one.
func (c *Console) fail(w http.ResponseWriter, r *http.Request, err error) {
	refusal := protocol.Refuse(err).Error
	if refusal.Code.HTTPStatus() >= http.StatusInternalServerError && r.Context().Err() == nil {
		c.Logger.Warn("a page failed", "page", r.Pattern, "session", r.PathValue("id"), "error", err)
	}
	if !byHTMX(r) {
		_ = show(w, r, errorPage(refusal), err)
		return
	}
	for name, value := range map[string]string{"HX-Retarget": "#notice", "HX-Reselect": ".toast", "HX-Reswap": "innerHTML", "HX-Replace-Url": "false"} {
		w.Header().Set(name, value)
	}
	_ = show(w, r, toast(refusal.Message), err)
}

// attach makes a response a download. The name must be safe in a header, as a session's id is.
func attach(w http.ResponseWriter, name, mediaType string) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}
