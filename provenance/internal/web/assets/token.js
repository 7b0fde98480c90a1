import { rememberToken } from "./api.js";
import { html } from "./dom.js";
import { empty } from "./parts.js";

// askForToken puts a form in the place of all that was on show.
export function askForToken() {
  if (document.querySelector(".token")) return;
  const field = html("input", { type: "password", "aria-label": "Token", required: true });
  function onsubmit(event) {
    event.preventDefault();
    rememberToken(field.value);
    location.reload();
  }
  const title = sessionStorage.getItem("token") ? "That token was refused" : "This run needs a token";
  const advice = "It is in SURMISE_UI_TOKEN, or in the link that Surmise printed.";
  document.body.replaceChildren(html("form", { class: "card token", onsubmit }, empty(title, advice), field, html("button", {}, "Open")));
  field.focus();
}
