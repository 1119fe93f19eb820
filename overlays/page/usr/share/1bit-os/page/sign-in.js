// Takes a one-time code, which makes an admin key, or a key that the user has.
import { call, key, request, Refusal } from "./api.js";
import { form } from "./controls.js";
import { field, h, hint, section, textInput, withCode } from "./dom.js";
import { showNewKey } from "./keys.js";

function withCodeForm(given, done) {
  const code = textInput({ value: given ?? "", required: true, placeholder: "XXXX-XXXX-XXXX-XXXX" });
  const name = textInput({ required: true, autofocus: Boolean(given), placeholder: "such as ann" });
  return section(
    "Become an admin",
    hint(withCode("A new box shows a one-time code on its screen. For any other box, run `1bit-os box HOST open`.")),
    form([field("One-time code", code), field("Your name", name)], "Make me an admin", async () => {
      const made = await call("key.claim", { code: code.value, name: name.value.trim() }, { withKey: null });
      key.set(made.text);
      await showNewKey(
        name.value.trim(),
        made.text,
        "This browser remembers it. To sign in from another, keep it somewhere safe.",
      );
      done();
    }),
  );
}

function withKeyForm(autofocus, done) {
  const input = textInput({ type: "password", required: true, autofocus });
  return section(
    "Sign in with a key",
    hint("Any key lets you chat. An admin key also lets you manage the box."),
    form(field("API key", input), "Sign in", async () => {
      const typed = input.value.trim();
      const wrong = new Refusal("the box does not know this key");
      if (!/^[!-~]+$/.test(typed)) throw wrong;
      await request("/v1/models", { withKey: typed }).catch((error) => {
        throw error.status === 401 ? wrong : error;
      });
      key.set(typed);
      done();
    }),
  );
}

export function signInView(code, done) {
  const forms = [withKeyForm(!code, done), withCodeForm(code, done)];
  return h("div", { className: "narrow" }, h("h1", {}, "Welcome"), code ? forms.reverse() : forms);
}
