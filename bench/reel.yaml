# The agents that the benchmarks run. All that is not here is at its default.
plugins:
  mock:
    use: openai
    base_url: ${MOCK_URL}/v1
    model: mock
    stream: false
  streaming:
    use: openai
    base_url: ${MOCK_URL}/v1
    model: mock
  lookup:
    use: http
    url: ${MOCK_URL}/tools/lookup
    description: Look up a key.
    idempotent: true
    parameters:
      type: object
      properties: {key: {type: string}, size: {type: integer}}
      required: [key, size]

agents:
  default: {model: mock, tools: [lookup], max_steps: 10000}
  streaming: {model: streaming}
  guarded: {model: mock, tools: [lookup], approve: [lookup]}
