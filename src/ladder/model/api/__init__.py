"""Three APIs. A request in each is put as a chat request, and its reply is made from a `Reply`."""

from ladder.model.api import chat, messages, responses

APIS = {"chat/completions": chat, "responses": responses, "messages": messages}
