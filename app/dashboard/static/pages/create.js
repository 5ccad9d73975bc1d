// The form for a new study.

import { DesignFields } from "../definition/design.js";
import {
  DRAFT,
  DraftFromFile,
  importOptions,
  isBackup,
  warnOfOpenQuestions,
} from "../definition/draft.js";
import { NoteFields, OptionFields, SourceFields } from "../definition/options.js";
import { ParameterFields, parameterFields } from "../definition/parameter.js";
import {
  MetricFields,
  metricFields,
  readSpace,
  readStudy,
  readStudyName,
  studyFields,
} from "../definition/study.js";
import { importKey } from "../files/import.js";
import { ApiError, exchange, get, may, onStatus, send, session } from "../lib/api.js";
import { useEdits } from "../lib/edits.js";
import { inFormWords } from "../lib/errors.js";
import { html } from "../lib/html.js";
import { useLoaded } from "../lib/live.js";
import { keepFile, useKeptFile } from "../lib/store.js";
import { studyLink, titleOf } from "../lib/study.js";
import { Card, Notice, toast } from "../ui/basics.js";
import { Field, More, Rows } from "../ui/fields.js";
import { ConfirmButton, Form } from "../ui/form.js";

const TAKEN =
  "name: A study with this name exists already. Choose another, or find it in the list of studies";

/** With a `name`, the form starts as a copy of that study, and learns from it. */
export function CreatePage({ name }) {
  document.title = "New study · Quantiler";
  const [model] = useLoaded(async () => name && get(`studies/${encodeURIComponent(name)}`), []);
  if (!may("write"))
    return html`<${Notice} kind="info">This token may read studies, but not create them.<//>`;
  if (name && !model) return null;
  const copy = model && {
    ...model,
    description: "",
    seed: null,
    initial_design: null,
    shared: false,
    learn_from: [titleOf(model)],
  };
  return html`
    <div class="stack narrow">
      <h1>New study${model && ` like ${titleOf(model)}`}</h1>
      <${StudyForm} like=${name} saved=${studyFields({ ...copy, name: session.value.prefix })} />
    </div>`;
}

function StudyForm({ like, saved }) {
  const edits = useEdits(`new ${like}`, saved);
  // Only the plain form offers a file, so one that was chosen there is none of a copy's business.
  const file = useKeptFile(DRAFT);
  const chosen = like ? undefined : file;
  const { parameters, metrics, description, tags, baseline } = edits.values;
  const sizes = useDesignSizes(readSpace(edits.values));
  const namesOf = (rows) =>
    rows.map((row) => (row.name === row.given ? row.name : row.name.trim()));

  async function create(body) {
    const { status, answer: study } = await (isBackup(chosen)
      ? exchange("POST", "studies/restore", { file: chosen?.file, query: body })
      : exchange("POST", "studies", { body })
    ).catch(onStatus([409], (error) => error));
    // A program that sends a study's definition again joins it. A person means a new one.
    if (status !== 201) throw new ApiError(409, { detail: TAKEN });
    const hasSheet = chosen && !isBackup(chosen);
    if (hasSheet)
      keepFile(importKey(study), chosen.file, importOptions(chosen.options, edits.values));
    toast(`${titleOf(study)} is created.`, study.warnings?.map(inFormWords));
    // A restore has used nothing of the form but its name.
    if (isBackup(chosen)) {
      edits.set({ name: saved.name });
      keepFile(DRAFT);
    } else clear();
    location.hash = studyLink(
      study,
      hasSheet ? "files" : study.catalogue && !chosen ? "catalogue" : "run",
    );
  }
  function clear() {
    edits.discard();
    if (chosen) keepFile(DRAFT);
  }
  function read(form) {
    if (isBackup(chosen)) return { name: readStudyName(form, { required: false }) };
    if (chosen) warnOfOpenQuestions(form);
    return readStudy(form);
  }
  const prefix =
    session.value.prefix && ` With this token it must start with “${session.value.prefix}”.`;
  const clearer = html`
    <${ConfirmButton} label="Clear the form" kind="" title="Clear the form?" verb="Clear" onConfirm=${clear}>
      All that you have entered in it is discarded.
    <//>`;
  const byName = (row) => namesOf([row])[0];
  return html`
    ${
      !like &&
      html`
      <${Card} title="Start from a file" about="Optional. Past experiments fill in the form, and give the model a head start.">
        <${DraftFromFile} edits=${edits} />
      <//>`
    }
    <${Form} isLong keeps edits=${edits} read=${read} save=${create} verb="Create the study"
      buttons=${clearer}>
      <section class="card">
        <${Field} label="Study name" name="name" maxlength="200" placeholder="suzuki-coupling" hint="Letters, digits, “.”, “_” and “-”.${prefix}" />
        ${!isBackup(chosen) && html`<${More} title="Description and tags" isUsed=${description || tags}><${NoteFields} /><//>`}
      </section>
      ${
        !isBackup(chosen) &&
        html`
        <${Card} title="What can you vary?"
          about="A step keeps suggestions to amounts that you can measure out. Use a log scale where a range spans powers of ten.">
          <${Rows} name="parameters" noun="parameter" blank=${parameterFields()} api=${byName} Row=${ParameterFields} names=${namesOf(parameters)} hasBaseline=${baseline} />
          <${Field} label="Compare with a baseline" name="baseline" type="checkbox"
            hint="The settings in use today. They are run first, and the best result shows its gain over them." />
        <//>
        <${Card} title="What do you measure?" about="With several goals, Quantiler looks for the best trade-offs between them.">
          <${Rows} name="metrics" noun="result" blank=${metricFields()} api=${byName} Row=${MetricFields} />
        <//>
        <${Card} title="What do you want to do first?"
          about="${sizes ? "" : "Fill in the parameters to see how many runs each needs. "}After a design, the study goes on to optimize.">
          <${DesignFields} designs=${sizes?.designs} />
        <//>
        <${Card} title="Learn from earlier studies"
          about="Optional. Studies with some of the same parameters give a head start, and one that misleads is found out.">
          <${SourceFields} />
        <//>
        <${Card} title="Budget and options" about="All of this is optional, and all but the seed can be changed later.">
          <${OptionFields} metrics=${namesOf(metrics)} gridSize=${sizes?.grid_size} />
        <//>`
      }
    <//>`;
}

/** A hook: how many runs each design of this space takes. Null while the space is not valid. */
function useDesignSizes(space) {
  // Creating the study will say what is wrong, beside its field.
  const load = async () =>
    space && send("POST", "designs", { body: space }).catch(onStatus([422], () => null));
  return useLoaded(load, [JSON.stringify(space)])[0];
}
