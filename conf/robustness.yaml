title: Methods against data that leave the talk's model
caption: There are 20 outliers, or 50 if they are clustered or low-dimensional. Noise, where there is some, is about 3% of an entry.
methods:
  auto: {}
  adaptive: {}
  acos: {p: 300, lam: [0.3, 0.4, 0.5], told: [rank]}
  sacos: {lam: [0.3, 0.4, 0.5], told: [rank]}
  fms: {told: [rank]}
  ransac: {told: [rank], draws: 100}
  spca: {told: [rank]}
  tyler: {told: [rank]}
  cop: {told: [rank], columns: 500}
  rx: {}
  FMS on all rows: {method: fms, m: null, told: [rank]}
  RX on all rows: {method: rx, m: null}
method: ${sized:[sacos,fms],null,null}
m: 30
told: []
data:
  the talk's: {model: planted}
  haystack with 200 outliers: {model: haystack, k: 200}
  Gaussian noise: {model: composed, sigma: 0.03}
  decaying spectrum: {model: composed, sigma: 0.03, decay: 100}
  coherent inliers: {model: composed, sigma: 0.03, mu: 20}
  large mean: {model: composed, sigma: 0.03, offset: 100}
  uneven lengths: {model: composed, sigma: 0.03, length_spread: 1}
  repeated points: {model: composed, sigma: 0.03, duplicates: 0.55}
  weak outliers: {model: composed, sigma: 0.03, shift: 0.09}
  small angle: {model: composed, theta: 0.001}
  low-dimensional outliers: {model: composed, sigma: 0.03, outlier_rank: 3, k: 50}
  clustered outliers: {model: composed, sigma: 0.03, clusters: 1, spread: 0.05, overlap: 0, k: 50}
  one bad cell: {model: composed, sigma: 0.03, support: 1, shift: 1}
  wrong unit: {model: composed, sigma: 0.03, offset: 5, gain: 1000, shift: 0}
  heavy tails: {model: composed, sigma: 0.03, noise_dof: 3}
  noise uneven by row: {model: composed, sigma: 0.03, row_noise: 10}
  noise uneven by column: {model: composed, sigma: 0.03, column_noise: 3}
  correlated noise: {model: composed, sigma: 0.03, noise_correlation: 0.7}
  readout noise: {model: composed, readout: 0.03}
  Poisson counts: {model: counts}
  rounding: {model: composed, quantum: 0.01}
  mixed units: {model: composed, sigma: 0.03, row_units: 1e6}
  special rows: {model: composed, sigma: 0.03, constant_rows: 3, binary_rows: 1, total_row: true}
metric: exact
also_draw: ${sized:[],[separated],[separated,converged_but_wrong]}
size: {trials: "${sized:1,10,50}", trials_in_doubt: null}
