// The model versions, with their scores and shadow results.

import { get } from "./api.js";
import { confirmChange } from "./change.js";
import { verdict } from "./colours.js";
import { $, figure, fill, html, onPress } from "./dom.js";
import { count, fixed, percent, sentence } from "./format.js";

let overview = null;

onPress($("#models"), "change", async ({ change, version }) => {
  if (!overview) return;
  await confirmChange(CHANGES[change](version));
  await showModels();
});

const CHANGES = {
  activate(version) {
    const { objection } = overview.versions.find((entry) => entry.version === version);
    const effect = `It is checked and warmed first, then answers every new dwell in place of version ${overview.active}.`;
    return {
      title: `Activate version ${version}?`,
      effect: objection ? sentence(objection) : effect,
      verb: objection ? "Activate anyway" : "Activate",
      path: `${version}/activate?force=${Boolean(objection)}`,
    };
  },
  rollback: () => ({
    title: "Roll back?",
    effect: `Version ${overview.active} stops serving, and version ${overview.rollback_to} takes over.`,
    verb: "Roll back",
    path: "rollback",
  }),
  shadow: (version) => ({
    title: `Shadow version ${version}?`,
    effect: "It also classifies live dwells, for comparison. No answer changes.",
    verb: "Start shadow",
    path: `${version}/shadow`,
  }),
  unshadow: (version) => ({
    title: `Stop shadowing version ${version}?`,
    effect: "Its comparison so far is discarded.",
    verb: "Stop shadow",
    path: "shadow",
    method: "DELETE",
  }),
};

export async function showModels() {
  try {
    overview = await get("models");
  } catch (error) {
    return fill($("#model-news"), `Not up to date: ${error.message}`);
  }
  const last = overview.changes.at(-1);
  const when = last?.time.slice(0, 16).replace("T", " ");
  fill($("#serving"), `model ${overview.active} on ${overview.device.toUpperCase()}`);
  fill($("#model-news"), last && `Last change: ${last.action} ${last.version} by ${last.actor}, ${when} UTC`);
  fill($("#models > div"), overview.versions.toReversed().sort((a, b) => b.active - a.active).map(entry));
  $("#models > header button").disabled = overview.rollback_to === null;
}

function entry({ version, active, manifest, error, objection }) {
  const shadow = overview.shadow?.version === version && overview.shadow;
  const button = (change, text) =>
    html(
      "button",
      { class: "small", "data-change": change, "data-version": version, "aria-label": `${text} version ${version}` },
      text,
    );
  const shadowButton = shadow ? button("unshadow", "Stop shadow") : button("shadow", "Shadow");
  const adaptation = manifest?.scores.adaptation;
  const method = manifest?.training.config?.method;
  const about = manifest && [method, `${manifest.front_end.name} front end`, manifest.domains.join(", ")];
  return html(
    "article",
    { class: "version", "aria-label": `Version ${version}` },
    html(
      "header",
      {},
      html("h3", {}, `Version ${version}`),
      active && verdict("good", "active"),
      shadow && verdict("idle", "shadow"),
      error && verdict("bad", "damaged"),
      html("span", { class: "quiet" }, about?.filter(Boolean).join(" · ")),
      !active && !error && html("span", { class: "actions" }, shadowButton, button("activate", "Activate")),
    ),
    (error || objection) && html("p", { class: "warning" }, error ?? sentence(objection)),
    adaptation?.better && html("p", { class: "quiet" }, `Better than the model it was adapted from: ${adaptation.reason}`),
    manifest && html("dl", { class: "figures" }, scores(manifest.scores), shadow && comparison(shadow)),
  );
}

/** Every accuracy in a manifest's scores, named by the way to it. */
function scores(tree, path = []) {
  return Object.entries(tree).flatMap(([key, value]) => {
    const name = [...path, key.replaceAll("_", " ")];
    if (value && typeof value === "object") return scores(value, name);
    return /accuracy$/.test(key) && typeof value === "number" ? figure(name.join(" "), percent(value)) : [];
  });
}

function comparison({ dwells, refused_dwells, disagreement, active_ms, shadow_ms }) {
  return [
    figure("shadowed", count(dwells, "dwell")),
    refused_dwells > 0 && figure("could not take", count(refused_dwells, "dwell")),
    disagreement !== null && figure("cells that differ", percent(disagreement)),
    shadow_ms !== null && figure("time, against active", `${fixed(shadow_ms)} / ${fixed(active_ms)}`, "ms"),
  ];
}
