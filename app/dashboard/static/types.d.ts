// The server's documents, as far as the pages read them.

type Scalar = string | number | boolean | null;
type Value = Scalar | Value[];
type Params = Record<string, Value>;
type Values = Record<string, number>;
type Interval = [number, number];

interface Parameter {
  type: "float" | "int" | "ordinal" | "categorical" | "bool";
  low: number;
  high: number;
  log?: boolean;
  step?: number | null;
  choices?: Value[];
  values?: Scalar[];
  when?: Record<string, Scalar[] | { min?: number | null; max?: number | null }> | null;
  guess?: Value;
  tolerance?: number;
  context?: boolean;
  fidelity?: boolean;
}

interface Metric {
  name: string;
  goal: "minimize" | "maximize" | "target" | null;
  target: number | null;
  formula: string | null;
  type: "continuous" | "binary";
  is_computed: boolean;
  min: number | null;
  max: number | null;
}

interface Measured {
  metrics: Record<string, number | boolean>;
  sem?: Values;
  censored?: Record<string, "below" | "above">;
}

interface Trial extends Measured {
  number: number;
  state: string;
  source: string;
  params: Params;
  suggested_params: Params | null;
  value: number | null;
  block: string | null;
  confirmation: { pair: number; role: "baseline" | "candidate" } | null;
  missing: string[];
  unconfirmed: string[];
  rule: string | null;
  cost: number | null;
  cost_estimated: boolean;
  violations: string[];
  prediction: { metrics: Record<string, { quantiles: number[] }> } | null;
  metadata: Record<string, unknown>;
  reason: string | null;
  excluded: boolean;
  corrections: (Measured & { state: string; reason: string | null; replaced_at: string })[];
  model_lag: number | null;
  client_id: string | null;
  last_step: number | null;
  lease_expires_at: string | null;
  started_at: string | null;
  finished_at: string | null;
  updated_at: string;
}

interface BestTrial extends Trial {
  value: number;
  estimate?: number | null;
  interval?: Interval | null;
  estimates?: Values;
  intervals?: Record<string, Interval>;
}

interface Method {
  name: string;
  [option: string]: Scalar;
}

/** A study with what `/ui/studies/{study}` adds to it. */
interface Study {
  id: string;
  name: string | null;
  description: string | null;
  tags: string[];
  state: "active" | "paused" | "finished";
  parameters: Record<string, Parameter>;
  descriptors: Record<string, string[]>;
  outcomes: Metric[];
  constraints: string[];
  strategy: Method;
  early_stopping: Method | null;
  learn_from: string[];
  shared: boolean;
  baseline: Params | null;
  initial_design: { model?: string; size?: number; centre_points?: number } | null;
  revision: string;
  catalogue: boolean;
  catalogue_size: number;
  is_costed: boolean;
  noisy: boolean;
  seed: number | null;
  lease_seconds: number | null;
  max_trials: number | null;
  budget_used: number;
  cost: string | null;
  max_cost: number | null;
  cost_spent: number | null;
  cost_reserved: number | null;
  unconfirmed: number;
  counts: Record<string, number>;
  total: number;
  best: BestTrial[];
  best_count: number;
  best_fidelity: Scalar;
  best_summary: string | null;
  best_warnings: string[];
  within_noise: boolean;
  model: {
    results_seen: number;
    lag: number;
    fitted_at: string | null;
    last_error: string | null;
    effort: number;
    suspects: { number: number; metric: string; expected: number }[];
  };
  recent: { suggested: number; fallbacks: number };
  pulse: { updated_at: string; worker_alive: boolean; model_forbidden: string | null };
  is_bandit: boolean;
  comparison: { verdict: string; pending: number } | null;
  has_curves: boolean;
  latest_block: string | null;
  created_at: string;
  updated_at: string;
  deleted_at: string | null;
}
