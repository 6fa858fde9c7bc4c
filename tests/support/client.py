"""An application in front of `rose serve`."""

import json
import threading
import urllib.error
import urllib.request

import openai

from support.mock_server import honest

KEY = "a-key-for-this-test"


def client_of(process, key=KEY):
    return openai.OpenAI(base_url=process.url, api_key=key, max_retries=0)


def ask(client, question="What is 2 + 3?", before=(), user="ada", model="any", **fields):
    messages = [*before, {"role": "user", "content": question}]
    return client.chat.completions.create(model=model, messages=messages, user=user, **fields)


def raw(url, data=None, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, data, headers)) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


def hold(server):
    """The upstream answers nothing until the returned event is set."""
    gate = threading.Event()
    server.chat = lambda body: gate.wait(60) and honest(body)
    return gate
