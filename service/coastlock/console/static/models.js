// The model versions, with their scores and shadow results.

import { pathOf, Query } from "./api.js";
import { confirmChange } from "./change.js";
import { verdict } from "./colours.js";
import { $, figure, fill, html, onPress, redraw, table } from "./dom.js";
import { count, fixed, moment, percent, secondsOf, sentence } from "./format.js";

const query = new Query();
let overview = null;

// The change carries the revision that its dialog was written from, and is refused at any other.
onPress($("#models"), "change", async ({ change, version }) => {
  if (!overview) return;
  const { route, force, ...wording } = CHANGES[change](version);
  const path = pathOf(`models/${route}`, { force, if_revision: `${overview.revision}` });
  await confirmChange({ ...wording, path, needsAdmin: true });
  query.expire();
  redraw();
});

const CHANGES = {
  activate(version) {
    const { objection } = overview.versions.find((entry) => entry.version === version);
    const effect = `It is checked and warmed first, then answers every new dwell in place of version ${overview.active}.`;
    return {
      title: `Activate version ${version}?`,
      effect: objection ? sentence(objection) : effect,
      verb: objection ? "Activate anyway" : "Activate",
      route: `${version}/activate`,
      force: Boolean(objection),
    };
  },
  rollback: () => ({
    title: "Roll back?",
    effect: `Version ${overview.active} stops serving, and version ${overview.rollback_to} takes over.`,
    verb: "Roll back",
    route: "rollback",
  }),
  shadow: (version) => ({
    title: `Shadow version ${version}?`,
    effect: `It also classifies live dwells, for comparison. No answer changes.${
      overview.shadow ? ` Version ${overview.shadow.version} stops shadowing, and its comparison is discarded.` : ""
    }`,
    verb: "Start shadow",
    route: `${version}/shadow`,
  }),
  unshadow: (version) => ({
    title: `Stop shadowing version ${version}?`,
    effect: "Its comparison so far is discarded.",
    verb: "Stop shadow",
    route: "shadow",
    method: "DELETE",
  }),
};

export function showModels({ now_s, model_version }) {
  const { value, error } = query.of("models", { everyS: 2, edition: model_version });
  overview = value;
  const hindrance = overview && whyNoRollback();
  fill($("#model-news"), error ? `Not up to date: ${error.message}` : hindrance);
  $("#models > header button").disabled = !overview || Boolean(hindrance);
  if (!overview) return;
  fill($("#models > div"), overview.versions.toReversed().map(entry));
  const row = ({ time, action, version, forced, actor }) => [
    moment(secondsOf(time), now_s),
    [`${action} ${version} `, forced && verdict("doubt", "forced")],
    actor,
  ];
  fill($("#changes .scroll"), table(["When", "What", "Who"], overview.changes.toReversed().map(row)));
}

function whyNoRollback() {
  const { rollback_to: version, versions } = overview;
  if (version === null) return "There is no earlier activation to roll back to.";
  const target = versions.find((entry) => entry.version === version);
  if (!target || target.error) return `Rolling back would bring version ${version}, which is ${target ? "damaged" : "gone"}.`;
}

function entry({ version, active, manifest, error, objection }) {
  const shadow = overview.shadow?.version === version && overview.shadow;
  const button = (change, text) =>
    html(
      "button",
      { class: "small", "data-key": change, "data-change": change, "data-version": version, "aria-label": `${text} version ${version}` },
      text,
    );
  const offers = !active && !error;
  const buttons = [shadow ? button("unshadow", "Stop shadow") : offers && button("shadow", "Shadow"), offers && button("activate", "Activate")];
  const adaptation = manifest?.scores.adaptation;
  const method = manifest?.training.config?.method;
  const about = manifest && [method, `${manifest.front_end.name} front end`, manifest.domains.join(", ")];
  return html(
    "article",
    { class: "version", "data-key": version, "aria-label": `Version ${version}` },
    html(
      "header",
      {},
      html("h3", {}, `Version ${version}`),
      active && verdict("good", "active"),
      shadow && verdict("idle", "shadow"),
      error && verdict("bad", "damaged"),
      html("span", { class: "quiet" }, about?.filter(Boolean).join(" · ")),
      html("span", { class: "actions" }, buttons),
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
