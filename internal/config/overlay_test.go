package config

import "testing"

const overlaid = `
plugins:
  m: {use: llm, model: x}
agents:
  default: {model: m, system: Be kind., max_steps: 7}
  hidden: {model: "${REEL_TEST_SECRET}", enabled: false}
`

func TestOverlayMergesLikeALaterFile(t *testing.T) {
	base := files{"reel.yaml": overlaid}.mustLoad(t, "reel.yaml")
	cfg, err := base.Overlay("changes", "agents: {default: {system: 'Say ${HOME}.'}}")
	if err != nil {
		t.Fatal(err)
	}
	if got := cfg.Agent("default"); got.System != "Say ${HOME}." || got.MaxSteps != 7 || base.Agent("default").System != "Be kind." {
		t.Errorf("got %+v over %+v", got, base.Agent("default"))
	}
}

func TestOverlayReadsNothingOfTheMachine(t *testing.T) {
	t.Setenv("REEL_TEST_SECRET", "hush")
	base := files{"reel.yaml": overlaid}.mustLoad(t, "reel.yaml")
	for text, want := range map[string]string{
		"include: [reel.yaml]":                                   "changes:1: include: only a config file can read other files",
		"x-a: &a {include: [reel.yaml]}\n<<: *a":                 "changes:1: include: only a config file can read other files",
		"plugin_dirs: [.]":                                       "changes:1: plugin_dirs: only a config file can read other files",
		"agents: {default: {model: '${REEL_TEST_SECRET}'}}":      "changes:1: agents.default.model: only a config file can read variables",
		`agents: {default: {model: "\x24{REEL_TEST_SECRET:-}"}}`: "changes:1: agents.default.model: only a config file can read variables",
		"agents: {hidden: {enabled: true}}":                      "changes:1: agents.hidden: it is disabled",
		"agnets: {}":                                             "changes:1: ",
		"just words":                                             "changes:1: ",
		"[a, list]":                                              "changes:1: ",
	} {
		_, err := base.Overlay("changes", text)
		wantFault(t, err, want)
	}
}
