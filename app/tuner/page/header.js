// The top line: the input's name, what the solver is doing, and Pin, Export and Save.
import { post } from "./api.js";
import { byId, format, tell } from "./dom.js";

const ACTIVITIES = { comparing: "neighbours", marking: "automatic alpha", completing: "rest of the frame" };

/** The text, and the class that colours its dot. */
function statusOf(state) {
  const { activity, fit, progress: [done, tiles] } = state;
  const share = tiles > 1 ? ` ${Math.floor((100 * done) / tiles)}%` : "";
  if (activity === "exporting") return [`Exporting…${share}`, ""];
  if (state.failure && !state.failure.key) return ["Failed", "bad"];
  if (activity === "choosing") return ["Making the automatic choices…", ""];
  if (!state.solved || !fit) return [`Solving…${share}`, ""];
  const time = fit.seconds < 1 ? `${Math.round(1000 * fit.seconds)} ms` : `${fit.seconds.toFixed(1)} s`;
  const outcome = `${fit.converged ? "Converged" : "Not converged"} in ${fit.iterations} iterations`;
  const next = activity in ACTIVITIES ? ` · now: ${ACTIVITIES[activity]}` : "";
  return [`${outcome}, ${time} on ${state.device}${next}`, !fit.converged ? "bad" : state.provisional ? "" : "good"];
}

export function setStatus(text, className) {
  Object.assign(byId("status"), { textContent: text, className });
}

/** Returns a function that shows a state. `accept(state)` takes the program's answers. */
export function makeHeader(job, settings, accept) {
  let shown = null;
  const [depth, height, width] = job.frame;
  const size = [width, height, ...(depth > 1 ? [depth] : [])].join(" × ");
  document.title = `${job.input} – maxent tune`;
  byId("input-name").textContent = job.input;
  byId("about").textContent = [job.object, size, job.format].filter(Boolean).join(" · ");
  byId("export").title = `Reconstruct the whole input with these settings, and write ${job.output}`;

  const ask = async (request, isOn) => {
    await settings.sent;
    accept(await post(request, { on: Number(isOn) }));
  };
  byId("save").onclick = async () => {
    await ask("save", true);
    tell(`Saved ${job.job}`);
  };
  byId("export").onclick = () => ask("export", shown.export.stage !== "running");
  byId("pin").onclick = () => ask("pin", !shown.pinned);
  addEventListener("beforeunload", (event) => shown?.unsaved.length && event.preventDefault());

  return (state) => {
    setStatus(...statusOf(state));
    const { stage, messages } = state.export;
    if (shown && stage !== shown.export.stage && messages.length) tell(messages.join("\n"), stage === "failed");
    const failure = state.failure?.key === "" ? state.failure.message : null;
    if (failure && failure !== shown?.failure?.message) tell(failure, true);
    byId("export").textContent = stage === "running" ? "Cancel export" : "Export";
    byId("save").disabled = state.unsaved.length === 0;
    byId("save").title = `Write ${state.unsaved.join(", ") || "changes"} to ${job.job} (Ctrl-S)`;
    byId("pin").ariaPressed = "pinned" in state;
    byId("pin").disabled = !state.pinned && state.drawn < 0;

    const left = byId("left");
    const option = left.querySelector("[value=pinned]");
    const { "entropy.alpha": alpha, "entropy.prior": prior } = state.pinned?.used ?? {};
    const label = alpha ? `Pinned: ${prior}, α ${format(alpha, 3)}` : "Pinned";
    if (option.text !== label) option.text = label;
    option.disabled = !state.pinned;
    if (Boolean(state.pinned) !== Boolean(shown?.pinned)) left.value = state.pinned ? "pinned" : "input";
    shown = state;
  };
}
