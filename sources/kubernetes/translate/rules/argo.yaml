# A Rollout tells of its own analyses and experiments, and keeps those that failed long after.
- apiVersion: argoproj.io/v1alpha1
  kind: AnalysisRun
  deliberate: &ofRollout metadata.?ownerReferences.orValue([]).exists(o, o.kind in ['Rollout', 'Experiment'])
- apiVersion: argoproj.io/v1alpha1
  kind: Experiment
  deliberate: *ofRollout
