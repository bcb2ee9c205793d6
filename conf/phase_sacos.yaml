title: SACOS beside RMC at equal sampling rates
caption: SACOS measures m numbers of every column; RMC samples as many single entries.
methods:
  sacos: {}
  rmc: {lam: [0.3, 0.4, 0.55], tol: "${sized:1e-2,1e-3,3e-4}"}
r: ${grid:1,40}
k: ${grid:20,980,20}
m: [10, 20, 30]
rate: [0.1, 0.2, 0.3]
together: [m, rate]
gamma: 0.2
lam: [0.3, 0.4, 0.5]
size: {trials: "${sized:1,1,2}"}
