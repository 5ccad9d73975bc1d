// One study: its heading, its tabs, and the loop that keeps it up to date.

import { may } from "../lib/api.js";
import { html, useLayoutEffect, useState } from "../lib/html.js";
import { loadStudy, StudyContext, useLoaded, useStudy } from "../lib/live.js";
import { useView } from "../lib/store.js";
import { goalsOf, metricNamed, titleOf } from "../lib/study.js";
import { ActivityTab } from "../study/activity.js";
import { patchStudy } from "../study/changes.js";
import { EffectsTab } from "../study/effects.js";
import { CatalogueTab, FilesTab } from "../study/files.js";
import { ExploreTab, ModelTab } from "../study/model.js";
import { OverviewTab } from "../study/overview.js";
import { RunTab } from "../study/run.js";
import { SettingsTab } from "../study/settings.js";
import { describeCounts, HealthNotices, health, StateBadge } from "../study/summary.js";
import { TrialsTab } from "../study/trials.js";
import { TrialDialog } from "../trials/dialog.js";
import { Button, Notice, useAction } from "../ui/basics.js";
import { Tags } from "./studies.js";

const TABS = [
  { key: "", label: "Overview", Tab: OverviewTab },
  { key: "run", label: "Run trials", Tab: RunTab, applies: () => may("write") },
  { key: "trials", label: "Trials", Tab: TrialsTab },
  { key: "effects", label: "Effects", Tab: EffectsTab },
  { key: "model", label: "Model", Tab: ModelTab },
  { key: "explore", label: "Explore", Tab: ExploreTab },
  { key: "activity", label: "Activity", Tab: ActivityTab },
  { key: "catalogue", label: "Catalogue", Tab: CatalogueTab, applies: (study) => study.catalogue },
  { key: "files", label: "Files", Tab: FilesTab },
  { key: "settings", label: "Settings", Tab: SettingsTab },
];

export function StudyPage({ name, tab }) {
  const [study, refresh] = useLoaded((last) => loadStudy(name, last), [tab], { polls: true });
  if (study?.absence)
    return html`<${Notice} kind="bad">${study.absence} <a href="#/">See all studies</a><//>`;
  return study && html`<${Open} key=${study.id} ...${{ study, name, tab, refresh }} />`;
}

/** @param {{study: Study, name: string, tab: string, refresh: () => Promise<Study>}} props */
function Open({ study, name, tab, refresh }) {
  const tabs = TABS.filter(({ applies }) => applies?.(study) ?? true);
  const { key, label, Tab } = tabs.find((each) => each.key === tab) ?? tabs[0];
  const [view, setView] = useView(study.id, { metric: "", log: false });
  const [opened, openTrial] = useState(/** @type {number | null} */ (null));
  const metric = metricNamed(study, view.metric) ?? goalsOf(study)[0] ?? study.outcomes[0];
  const path = `studies/${study.id}`;
  const context = { study, path, refresh, openTrial, metric, log: view.log, setView };
  useLayoutEffect(() => {
    document.title = `${label} · ${titleOf(study)} · Quantiler`;
    openTrial(null);
  }, [key]);
  const link = (each) =>
    html`<a href="#/studies/${name}${each.key && `/${each.key}`}" aria-current=${each.key === key ? "page" : undefined}>${each.label}</a>`;
  return html`
    <${StudyContext.Provider} value=${context}>
      <div class="stack">
        <${Heading} />
        <${HealthNotices} findings=${health(study).filter(({ isUrgent }) => isUrgent)} />
        <nav class="tabs" aria-label="Study">${tabs.map(link)}</nav>
        <div class="stack" role="region" aria-label="Study content"><${Tab} /></div>
        ${opened !== null && html`<${TrialDialog} key=${opened} number=${opened} onClose=${() => openTrial(null)} />`}
      </div>
    <//>`;
}

function Heading() {
  const { study, refresh, path } = useStudy();
  const action = useAction();
  // Each button keeps its place, so that a second click never lands on its opposite.
  const verbs = {
    active: study.state === "finished" ? "Reopen" : "Resume",
    paused: "Pause",
    finished: "Finish",
  };
  function button([state, verb]) {
    const isOff = state === study.state || (state === "paused" && study.state === "finished");
    const change = () => patchStudy({ study, path, refresh }, { state }).then(refresh);
    return html`<${Button} aria-disabled=${isOff} onClick=${() => isOff || action.run(change)}>${verb}<//>`;
  }
  return html`
    <div class="title">
      <div>
        <div class="row"><h1>${titleOf(study)}</h1><${StateBadge} study=${study} /><${Tags} tags=${study.tags} /></div>
        <p class="muted">${describeCounts(study)}</p>
      </div>
      ${may("write") && html`<div class="row states">${Object.entries(verbs).map(button)}</div>`}
    </div>
    ${study.description && html`<p class="description" tabindex="0">${study.description}</p>`}
    ${action.failure}`;
}
