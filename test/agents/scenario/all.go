package scenario

import "strings"

// base is an agent whose model calls the tool that it is told to, repeats its result, and echoes anything else.
const base = `
plugins:
  parrot:
    use: scripted
    rules:
      - {user: '^refund (\d+)', calls: [{tool: refund, arguments: {amount: "{{1 | number}}"}}]}
      - {user: '^search (.*)', calls: [{tool: search, arguments: {query: "{{1}}"}}]}
      - {result: '', say: "{{result}}"}
      - {say: "heard {{user}}"}
  broken: {use: scripted, rules: [{user: ^never$, say: Never.}]}
  refund:
    use: table
    description: Pay a customer back.
    parameters: {type: object}
    idempotent: true
    rows: [{when: {amount: 100}, result: refunded 100}, {result: refunded}]
  search:
    use: table
    description: Look in the handbook.
    parameters: {type: object}
    idempotent: true
    rows:
      - {when: {query: login}, result: "user=ann password=hunter2"}
      - result: [Returns are free for thirty days after they arrive., Delivery takes three days., Oak needs oil twice in every year.]
agents:
  default: {model: parrot, tools: [refund, search]}
`

// hooked gives the agent one hook.
func hooked(settings string, otherPlugins ...string) string {
	return "agents: {default: {hooks: [it]}}\nplugins:\n  it: " + settings + "\n  " + strings.Join(otherPlugins, "\n  ")
}

// All has at least one scenario for each built-in strategy and hook.
var All = []Scenario{
	{Name: "react", Config: "agents: {default: {strategy: react}}", Say: []string{"refund 5"}, Reply: "refunded"},
	{
		Name: "plan-execute", Say: []string{"Make tea."}, Reply: "Tea is ready.", Seen: []string{"assistant: Boiled.", "step 2 of 2", "assistant: Poured."}, Logged: "1. Boil",
		Config: `
agents: {default: {strategy: it}}
plugins:
  it: {use: plan-execute, model: planner}
  planner: {use: scripted, rules: [{user: Make tea, say: "1. Boil\n2. Pour"}]}
  parrot: {rules: [{user: ": Boil$", say: Boiled.}, {user: ": Pour$", say: Poured.}, {user: plan is done, say: Tea is ready.}]}`,
	},
	{
		Name: "reflect", Say: []string{"Six times seven?"}, Reply: "42", Seen: []string{"Off by one."}, Logged: "Off by one.",
		Config: `
agents: {default: {strategy: it}}
plugins:
  it: {use: reflect, model: critic}
  critic: {use: scripted, rules: [{user: 42$, say: APPROVED}, {say: Off by one.}]}
  parrot: {rules: [{user: Off by one, say: "42"}, {say: "41"}]}`,
	},
	{
		Name: "route to an agent by rule", Say: []string{"hello"}, Reply: "heard hello", Seen: []string{"system: Speak Welsh."}, Logged: "routes[1]: labels.language",
		Config: `
agents: {default: {strategy: it}, welsh: {model: parrot, system: Speak Welsh.}}
plugins:
  it: {use: route, routes: [{when: user == "bob", model: broken}, {when: labels.language == "Welsh", agent: welsh}]}`,
	},
	{
		Name: "route to a model by asking one", Say: []string{"Prove it."}, Reply: "QED", Logged: "routes[1]: chosen by a model",
		Config: `
agents: {default: {strategy: it}}
plugins:
  it: {use: route, model: chooser, routes: [{description: Small talk., model: broken}, {description: Proofs., model: clever}]}
  chooser: {use: scripted, rules: [{user: Prove, say: "2"}]}
  clever: {use: scripted, rules: [{say: QED}]}`,
	},
	{
		Name: "fallback", Say: []string{"hello"}, Reply: "heard hello", Logged: "down failed (invalid_request)",
		Config: `
agents: {default: {model: broken, hooks: [it]}}
plugins:
  it: {use: fallback, models: [down, parrot]}
  down: {use: scripted, rules: [{user: ^never$, say: Never.}]}`,
	},
	{
		Name: "prompt", Say: []string{"hello"}, Reply: "heard hello", Seen: []string{"Be brief.", `language: "Welsh"`}, Unseen: []string{"Bow."}, Logged: "sections[0]",
		Config: hooked(`{use: prompt, labels: [language], sections: [{text: Be brief.}, {text: Bow., when: user == "king"}]}`),
	},
	{
		Name: "preferences", Say: []string{"hello"}, Reply: "heard hello", Seen: []string{"Likes oak."}, Unseen: []string{"pine"}, Logged: "users.ann",
		Config: hooked(`{use: preferences, users: {ann: Likes oak., bob: Likes pine.}}`),
	},
	{
		Name: "select-keyword", Say: []string{"Any refunds?"}, Reply: "heard Any refunds?", Seen: []string{"offered: refund"}, Unseen: []string{"offered: search"},
		Logged: "chosen by keyword", Config: hooked(`{use: select-keyword, limit: 1}`),
	},
	{
		Name: "select-rule", Say: []string{"hello"}, Reply: "heard hello", Unseen: []string{"offered:"}, Logged: "rules[0] does not hold",
		Config: hooked(`{use: select-rule, rules: [{tools: ["*"], when: user == "bob"}]}`),
	},
	{
		Name: "select-vector", Say: []string{"My money!"}, Reply: "heard My money!", Seen: []string{"offered: refund"}, Unseen: []string{"offered: search"},
		Logged: "chosen by vector", Config: hooked(`{use: select-vector, limit: 1, base_url: "$EMBEDDINGS", model: tiny}`),
	},
	{
		Name: "select-model", Say: []string{"hello"}, Reply: "heard hello", Seen: []string{"offered: search"}, Unseen: []string{"offered: refund"},
		Logged: "chosen by a model", Config: hooked(`{use: select-model, limit: 1, model: chooser}`, `chooser: {use: scripted, rules: [{say: search}]}`),
	},
	{
		Name: "policy that rewrites", Say: []string{"refund 500"}, Reply: "refunded 100", Logged: "rules[0]: args.amount > 100",
		Config: hooked(`{use: policy, rules: [{when: args.amount > 100, action: rewrite, set: {amount: "100"}}]}`),
	},
	{
		Name: "policy that denies", Say: []string{"refund 5"}, Reply: "This call was not run, because the policy it denied it. No refunds.", Logged: `"verdict":"deny"`,
		Config: hooked(`{use: policy, rules: [{tools: [refund], action: deny, reason: No refunds.}]}`),
	},
	{
		Name: "stop", Say: []string{"refund 5"}, Error: "One refund is enough.", Logged: `"stop":"failed"`,
		Config: hooked(`{use: stop, rules: [{when: 'results.exists(r, r.tool == "refund" && r.args.amount == 5)', reason: One refund is enough.}]}`),
	},
	{
		Name: "rerank", Say: []string{"search delivery"}, Reply: `["Delivery takes three days."]`, Logged: "kept 1 of 3 passages",
		Config: hooked(`{use: rerank, tools: [search]}`),
	},
	{
		Name: "mask", Say: []string{"search login"}, Reply: "user=ann password=[masked]", Unseen: []string{"hunter2"}, Logged: "masked: credential",
		Config: "agents: {default: {hooks: [mask]}}",
	},
	{
		Name: "window", Say: []string{"first", "second"}, Reply: "heard second", Unseen: []string{"first"}, Logged: "past max_messages (2)",
		Config: hooked(`{use: window, max_messages: 2}`),
	},
	{
		Name: "summarize", Say: []string{"first", "second"}, Reply: "heard second", Seen: []string{"They said hello."}, Unseen: []string{"first"}, Logged: "past max_bytes (300)",
		Config: hooked(`{use: summarize, max_bytes: 300, model: scribe}`, `scribe: {use: scripted, rules: [{user: heard first, say: They said hello.}]}`),
	},
	{
		Name: "prune", Say: []string{"search oak", "thanks"}, Reply: "heard thanks", Seen: []string{"tool: [This result was removed"}, Logged: `"prune":3`,
		Config: hooked(`{use: prune, keep: 0, block: 1}`),
	},
	{
		Name: "shrink", Say: []string{"first", "second"}, Reply: "heard second", Unseen: []string{"first"}, Logged: "context overflow",
		Config: "agents: {default: {model: small}}\nplugins: {small: {use: cramped, limit: 300}}",
	},
	{
		Name: "loop-guard", Say: []string{"hello"}, Error: "called search 2 times with the same arguments", Logged: `"stop":"failed"`,
		Config: hooked(`{use: loop-guard, repeats: 2}`, `parrot: {rules: [{calls: [{tool: search}]}, {result: '', calls: [{tool: search}]}]}`),
	},
	{
		Name: "json-reply", Say: []string{"hello"}, Reply: `{"n":1}`, Seen: []string{`{"type":"object","required":["n"]}`}, Logged: "does not fit the schema",
		Config: hooked(`{use: json-reply, schema: {type: object, required: [n]}}`, `parrot: {rules: [{user: does not fit, say: '{"n":1}'}, {say: '{}'}]}`),
	},
}
