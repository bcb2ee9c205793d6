title: ACOS beside RMC at equal sampling rates
caption: ACOS takes linear measurements; RMC is Outlier Pursuit on a sample of single entries.
methods:
  acos: {}
  rmc: {lam: [0.3, 0.4, 0.55, 0.7, 0.85], tol: "${sized:1e-2,1e-3,3e-4}"}
r: ${sized:[2,12],[1,2,3,5,8,13,21,34],'range(1,41)'}
# Past 100, so that the highest rate shows a boundary too.
k: ${sized:[26,76],[4,16,40,90,200,450],'choice(range(2,101,2),range(150,601,50))'}
m: [24, 48, 48]
p: [200, 400, 800]
gamma: [0.2, 0.2, 0.4]
rate: [0.05, 0.1, 0.2]
together: [m, p, gamma, rate]
lam: [0.3, 0.4, 0.5]
figure: {log: k}
size: {trials: "${sized:1,1,2}"}
