"""Uses a gateway through the official openai package, which finds it in OPENAI_BASE_URL. test/api runs this."""

import unittest

import openai
from openai.types.chat import ChatCompletion, ChatCompletionChunk, ChatCompletionMessageParam

client = openai.OpenAI()


def say(text: str) -> list[ChatCompletionMessageParam]:
    return [{"role": "user", "content": text}]


class Gateway(unittest.TestCase):
    def test_models(self) -> None:
        self.assertEqual([model.id for model in client.models.list()], ["shop"])
        self.assertEqual(client.models.retrieve("shop").owned_by, "reel")

    def test_completion(self) -> None:
        history: list[ChatCompletionMessageParam] = [*say("one"), {"role": "assistant", "content": "two"}]
        completion = client.chat.completions.create(model="shop", messages=history + say("history"), temperature=0.7)
        ChatCompletion.model_validate(completion.to_dict())
        self.assertEqual(completion.choices[0].message.content, "Help. | user: one | assistant: two | user: history")
        self.assertEqual(completion.usage and completion.usage.total_tokens, 11)
        self.assertEqual(completion.id, f"chatcmpl-{completion._request_id}")

    def test_stream(self) -> None:
        chunks = list(
            client.chat.completions.create(
                model="shop", messages=say("pause"), stream=True, stream_options={"include_usage": True}
            )
        )
        for chunk in chunks:
            ChatCompletionChunk.model_validate(chunk.to_dict())
        self.assertEqual("".join(chunk.choices[0].delta.content or "" for chunk in chunks[:-1]), "Hello, world.")
        self.assertEqual(chunks[-2].choices[0].finish_reason, "stop")
        self.assertEqual(chunks[-1].usage and chunks[-1].usage.prompt_tokens, 10)

    def test_stream_helper_after_a_cut_attempt(self) -> None:
        with client.chat.completions.stream(model="shop", messages=say("stumble python")) as stream:
            self.assertEqual(stream.get_final_completion().choices[0].message.content, "Hello, world.")

    def test_errors(self) -> None:
        with self.assertRaises(openai.NotFoundError):
            client.chat.completions.create(model="gpt-4o", messages=say("hi"))
        with self.assertRaises(openai.AuthenticationError):
            client.with_options(api_key="wrong").models.list()
        with self.assertRaises(openai.BadRequestError) as refused:
            client.chat.completions.create(model="shop", messages=say("hi"), n=2)
        self.assertEqual(refused.exception.param, "n")
        with self.assertRaises(openai.APIError) as voided:
            list(client.chat.completions.create(model="shop", messages=say("waver python"), stream=True))
        self.assertEqual(voided.exception.code, "reply_retracted")

    def test_a_failed_turn_is_not_retried(self) -> None:
        with self.assertRaises(openai.APIStatusError) as failed:
            client.chat.completions.create(model="shop", messages=say("pay and fail"))
        self.assertEqual(failed.exception.code, "turn_failed")

    def test_a_lost_answer_is_fetched_again(self) -> None:
        raw = client.chat.completions.with_raw_response.create(
            model="shop", messages=say("call pay"), extra_headers={"Lose-First-Answer": "yes"}
        )
        self.assertEqual((raw.retries_taken, raw.parse().choices[0].message.content), (1, "done"))


if __name__ == "__main__":
    unittest.main()
