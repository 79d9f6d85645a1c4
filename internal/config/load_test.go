package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

const sample = `# A shop.
x-shared: &shared
  use: tool
  timeout: 30s
external: [billing]
plugins:
  gpt:
    use: llm
    api_key: ${MY_KEY}
    rate_limit: 120/m
  lookup:
    <<: *shared
    timeout: 5s
    retries: 0
    concurrency: 4
    idempotent: true
    description: Costs ${PRICE}.
    parameters: {type: object, required: [z], properties: {z: {maximum: 9007199254740993}, a: {default: null, const: 0.10}}}
  refund: *shared
  files: {use: tool}
  old: {use: gone, enabled: false, password: plain-text}
  careful: {use: react, count: 3}
agents:
  default:
    model: gpt
    system: |
      Say ${HI}.

      Then $${BYE}.
    tools: [lookup, refund, old, files, billing]
    approve: [refund, old, old_x, files_write, billing_pay]
  second: {model: billing, strategy: careful, max_steps: 7}
  third: {model: gpt, enabled: false}
`

func TestLoad(t *testing.T) {
	cfg := files{"reel.yaml": sample}.mustLoad(t)
	want := []*Agent{{
		Name: "default", Model: "gpt", System: "Say ${HI}.\n\nThen $${BYE}.\n", MaxSteps: 50, MaxDepth: 3, Strategy: Adviser{Name: "react", Use: "react"},
		Tools: []string{"lookup", "refund", "files", "billing"}, Approve: []string{"refund", "files_write", "billing_pay"},
	}, {
		Name: "second", Model: "billing", MaxSteps: 7, MaxDepth: 3, Strategy: Adviser{Name: "careful", Use: "react", Settings: []byte(`{"count":3}`)},
	}}
	if !reflect.DeepEqual(cfg.Agents, want) || cfg.Agent("second") != cfg.Agents[1] || cfg.Agent("third") != nil {
		t.Errorf("agents: %+v, %+v", cfg.Agents[0], cfg.Agents[1])
	}
	var got []string
	for _, p := range cfg.Plugins {
		got = append(got, fmt.Sprintf("%s %s %v %d %d %v %t", p.Name, p.Factory.Manifest.Name, p.Timeout, p.Retries, p.Concurrency, p.RateLimit, p.Idempotent))
	}
	if !slices.Equal(got, []string{
		"gpt llm 10m0s 3 0 2 false", "lookup tool 5s 0 4 0 true", "refund tool 30s 2 0 0 false",
		"files tool 1m0s 2 0 0 false", "careful react 0s 0 0 0 false",
	}) {
		t.Errorf("plugins: %q", got)
	}
	lookup := cfg.Plugin("lookup")
	if string(lookup.Parameters) != `{"type":"object","required":["z"],"properties":{"z":{"maximum":9007199254740993},"a":{"default":null,"const":0.10}}}` {
		t.Errorf("parameters: %s", lookup.Parameters)
	}
	if lookup.Description != "Costs ${PRICE}." || resolved(t, lookup, nil) != "{}" || cfg.Plugin("old") != nil {
		t.Errorf("lookup: %+v", lookup)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := files{"reel.yaml": sample}.mustLoad(t).Show()
	utf16 := []byte{0xff, 0xfe}
	for _, b := range []byte(sample) {
		utf16 = append(utf16, b, 0)
	}
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"BOM":              "\ufeff" + sample,
		"UTF-16":           string(utf16),
		"markers":          "---\n" + sample + "...\n",
		"comment, marker":  "# first\n---\n" + sample + "---\n# last\n",
		"two markers":      "---\n# header\n---\n" + sample,
		"directive":        "%YAML 1.2\n---\n" + sample,
		"all at once":      "\ufeff---\r\n" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"no final newline": strings.TrimSuffix(sample, "\n"),
	} {
		t.Run(name, func(t *testing.T) {
			got := files{"reel.yaml": text}.mustLoad(t).Show()
			if string(got.Config) != string(clean.Config) {
				t.Errorf("got %s", got.Config)
			}
			if strings.Count(text, "\n") == strings.Count(sample, "\n") && got.String() != clean.String() {
				t.Errorf("the lines differ:\n%s", got)
			}
		})
	}
}

func TestFaults(t *testing.T) {
	const base = "plugins:\n  m: {use: llm}\n  refund: {use: tool, description: Pay.}\nagents:\n  a:\n    model: m\n    "
	for _, c := range []struct{ text, want string }{
		{"plugin: {}", `1: unknown key "plugin" (did you mean "plugins"?)`},
		{"- a", "1: must be a mapping, not a list"},
		{"plugins: [a]", "1: plugins: must be a mapping, not a list"},
		{"plugins: {}\n---\nagents: {}", "3: a second YAML document"},
		{"plugins:\n  m: {use: llm}\n  m: {use: llm}", `3: duplicate key "m": it is also on line 2`},
		{"plugins:\n  m: {use: llm,\n    use: tool}", `3: duplicate key "use"`},
		{"plugins:\n\tm: 1", "2: not valid YAML"},
		{"plugins:\n  m: *nowhere", "2: no anchor &nowhere"},
		{"x-a: &a [*a]", "1: no anchor &a"},
		{"plugins:\n  m: !include other.yaml", "2: YAML tags are not supported"},
		{"plugins:\n  m:\n    <<: 3", `3: "<<" takes a mapping`},
		{"x-a: " + strings.Repeat("[", 5000), "1: not valid YAML: the values are nested too deeply"},
		{"a: \"b\tc\"", `1: not valid YAML: write a tab inside double quotes as \t`},
		{"a: caf\xe9", " the file is not UTF-8"},
		{"plugins:\n  m.x: {use: llm}", `2: plugins: the name "m.x" is not allowed`},
		{"plugins:\n  m: llm", `2: plugins.m: must be a mapping with the key "use"`},
		{"plugins:\n  m: {model: x}", `2: plugins.m: the key "use" is required`},
		{"plugins:\n  m:\n    uses: llm", `3: plugins.m: unknown key "uses" (did you mean "use"?)`},
		{"plugins:\n  m: {enabled: false}", "2: plugins.m: there is no such entry to disable"},
		{"plugins:\n  m:\n    use: htpp", `3: plugins.m.use: there is no plugin "htpp" (did you mean "http"?)`},
		{"plugins:\n  m:\n    use: http", `2: plugins.m: the key "url" is required`},
		{"plugins:\n  m:\n    use: llm\n    timout: 3s", `4: plugins.m: unknown key "timout" (did you mean "timeout"?)`},
		{"plugins:\n  m:\n    use: llm\n    idempotent: true", `4: plugins.m: unknown key "idempotent"`},
		{"plugins:\n  m:\n    use: llm\n    stream: yes", "4: plugins.m.stream: must be true or false"},
		{"plugins:\n  m:\n    use: llm\n    enabled: no", "4: plugins.m.enabled: must be true or false"},
		{"plugins:\n  m:\n    use: llm\n    count: '3'", "4: plugins.m.count: must be a whole number, with no quotes"},
		{"plugins:\n  m:\n    use: llm\n    count: 1.5", "4: plugins.m.count: must be a whole number"},
		{"plugins:\n  m:\n    use: llm\n    args: a b", "4: plugins.m.args: must be a list"},
		{"plugins:\n  m:\n    use: llm\n    args:\n    - a\n    - [b]", "6: plugins.m.args[1]: must be text, not a list"},
		{"plugins:\n  m:\n    use: llm\n    timeout: 30", `4: plugins.m.timeout: "30" is not a duration`},
		{"plugins:\n  m:\n    use: llm\n    timeout: -1s", "4: plugins.m.timeout: must be longer than 0s"},
		{"plugins:\n  m:\n    use: llm\n    retries: -1", "4: plugins.m.retries: must be at least 0"},
		{"plugins:\n  m:\n    use: llm\n    retries: ${REEL_TEST_UNSET}", "4: plugins.m.retries: the variable REEL_TEST_UNSET is not set"},
		{"plugins:\n  m:\n    use: llm\n    rate_limit: 5", `4: plugins.m.rate_limit: "5" is not a rate`},
		{"plugins:\n  m:\n    use: written\n    mode: quick", "4: plugins.m.mode: value must be one of 'fast', 'slow'"},
		{"plugins:\n  m:\n    use: tool\n    parameters:\n      properties:\n        id: {type: strng}", "6: plugins.m.parameters.properties.id.type: not valid in a JSON Schema"},
		{"plugins:\n  m:\n    use: tool\n    parameters: {id: {type: string}}", `4: plugins.m.parameters: "id" is not a JSON Schema keyword`},
		{"plugins:\n  m:\n    use: tool\n    parameters: {type: object, city: string}", `4: plugins.m.parameters: "city" is not a JSON Schema keyword`},
		{"plugins:\n  m:\n    use: tool\n    parameters: {type: string}", `4: plugins.m.parameters.type: must be "object"`},
		{"plugins:\n  m: {use: llm, enabled: false}\nagents:\n  a: {model: m}", `4: agents.a.model: the model "m" is disabled at reel.yaml:2`},
		{"agents:\n  a: {system: hi}", `2: agents.a: the key "model" is required`},
		{base + "systm: hi", `7: agents.a: unknown key "systm" (did you mean "system"?)`},
		{base + "max_steps: 0", "7: agents.a.max_steps: must be at least 1"},
		{base + "strategy: raect", `7: agents.a.strategy: there is no strategy "raect" (did you mean "react"?)`},
		{base + "tools: [m]", `7: agents.a.tools: "m" is a model, not a tool`},
		{base + "tools: [refund, refund]", `7: agents.a.tools: "refund" is listed twice`},
		{base + "tools:\n    - refund\n    - refnud", `9: agents.a.tools: there is no tool "refnud" (did you mean "refund"?); if a worker outside this config serves it, list it under "external"`},
		{base + "approve: [refund]", `7: agents.a.approve: "refund" is not one of the agent's tools`},
		{base + "tools: [refund]\n    approve: [refund_all]", `8: agents.a.approve: "refund_all" is not one of the agent's tools`},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := files{"reel.yaml": c.text}.load(t)
			wantFault(t, err, "reel.yaml:"+c.want)
			if err != nil && strings.Contains(err.Error(), "\n") {
				t.Errorf("one fault was reported as several:\n%v", err)
			}
		})
	}
}

func TestEveryFaultIsReportedAtOnce(t *testing.T) {
	_, err := modelWith("stream: 1\ncount: x").load(t)
	wantFault(t, err, "reel.yaml:4: plugins.m.stream: must be true or false\nreel.yaml:5: plugins.m.count: must be a whole number")
}

func TestLayers(t *testing.T) {
	cfg := files{
		"conf[1]/reel.yaml": "include: ['*.yaml', tools/*.yaml, none/*.yaml]\nexternal: [x]\nplugins:\n  a: {count: 2}\nagents:\n",
		"conf[1]/tools/1.yaml": "include: [../base/base.yaml]\nplugins:\n  a: {model: one}\n" +
			"  b: {use: tool, idempotent: true, model: stub}\n",
		"conf[1]/tools/2.yaml":   "include: [../base/base.yaml]\nplugins:\n  c: {use: tool}\nagents:\n  d: {model: y, tools: [a, c]}",
		"conf[1]/tools/3.yaml":   "# empty\n",
		"conf[1]/tools/.#2.yaml": "{",
		"conf[1]/base/base.yaml": "external: [y]\nplugins:\n  a:\n    use: tool\n    model: base\n    url: u\n    args: [p, q]\n    env: {A: a, B: b}\n    parameters: {required: [id]}",
		"prod.yaml":              "plugins:\n  a: {url: , args: [r], env: {B: c}, parameters: {type: object}}\n  b: {use: http, url: v}\n  c: {enabled: false}",
	}.mustLoad(t, "conf[1]/reel.yaml", "prod.yaml")
	a, b := cfg.Plugin("a"), cfg.Plugin("b")
	if got := resolved(t, a, nil); got != `{"model":"one","args":["r"],"env":{"A":"a","B":"c"},"count":2}` || string(a.Parameters) != `{"type":"object"}` {
		t.Errorf("a: %s %s", got, a.Parameters)
	}
	if got := resolved(t, b, nil); got != `{"url":"v"}` || b.Idempotent {
		t.Errorf("b keeps settings of the plugin that it no longer uses: %s", got)
	}
	if cwd, _ := os.Getwd(); a.Dir != filepath.Join(cwd, "conf[1]/base") || b.Dir != cwd {
		t.Errorf("folders: %s, %s", a.Dir, b.Dir)
	}
	if !slices.Equal(cfg.Agent("d").Tools, []string{"a"}) || !slices.Equal(cfg.External, []string{"y", "x"}) || len(cfg.Files) != 6 {
		t.Errorf("%+v", cfg)
	}
}

func TestBadIncludes(t *testing.T) {
	_, err := files{"reel.yaml": "include: [a.yaml]", "a.yaml": "\ninclude: [./reel.yaml]"}.load(t)
	wantFault(t, err, "a.yaml:2: include: the includes form a cycle: reel.yaml -> a.yaml -> reel.yaml")
	_, err = files{"reel.yaml": "include: [a.yaml]"}.load(t)
	wantFault(t, err, "reel.yaml:1: include: cannot read a.yaml: no such file")
	_, err = files{}.load(t)
	wantFault(t, err, "reel.yaml: cannot read the config: no such file")
}

func TestSizeLimit(t *testing.T) {
	const include = "include: [a.yaml]\n"
	padding := "#" + strings.Repeat("x", maxSize-len(include)-1)
	files{"reel.yaml": include, "a.yaml": padding}.mustLoad(t)
	_, err := files{"reel.yaml": include, "a.yaml": padding + "x"}.load(t)
	wantFault(t, err, "a.yaml: the config is larger than the limit of 4 MiB")

	var bomb strings.Builder
	bomb.WriteString("x-0: &a0 []\n")
	for i := range 30 {
		fmt.Fprintf(&bomb, "x-%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	_, err = files{"reel.yaml": bomb.String()}.load(t)
	wantFault(t, err, "reel.yaml:8: the config is larger than the limit of 4 MiB")
}

func TestCommonKeysResolveAtLoad(t *testing.T) {
	t.Setenv("REEL_TEST_WAIT", "2s")
	p := modelWith("timeout: ${REEL_TEST_WAIT}\nretries: ${REEL_TEST_UNSET:-5}\nmodel: ${REEL_TEST_UNSET}").mustLoad(t).Plugin("m")
	if p.Timeout != 2*time.Second || p.Retries != 5 {
		t.Fatalf("%+v", p)
	}
}

func TestDefault(t *testing.T) {
	env := environment{}
	getenv := func(name string) string { return env[name] }
	_, err := Default(testRegistry, getenv)
	wantFault(t, err, "there is no config and no provider's key: set DEEPSEEK_API_KEY")
	for _, c := range [][2]string{{"ANTHROPIC_API_KEY", "anthropic"}, {"DEEPSEEK_API_KEY", "deepseek"}} {
		env[c[0]] = "key"
		cfg, err := Default(testRegistry, getenv)
		if err != nil {
			t.Fatal(err)
		}
		if p := cfg.Plugin(cfg.Agent("default").Model); p.Factory.Manifest.Name != c[1] || !filepath.IsAbs(p.Dir) {
			t.Errorf("with %s: %+v", c[0], p)
		}
	}
}

func TestSchemasNeedNoProperties(t *testing.T) {
	for _, parameters := range []string{
		"{}", "{additionalProperties: {type: string}}", "{$ref: '#/order', order: {type: object}}", "{x-ui: {type: object}, strict: true}",
	} {
		files{"reel.yaml": "plugins: {m: {use: tool, parameters: " + parameters + "}}"}.mustLoad(t)
	}
}
