title: Seconds against the size of the matrix
caption: Rank 5, 10 outliers and no noise. Sketches have 30 rows.
methods:
  auto: {}
  adaptive: {}
  acos: {p: 300}
  sacos: {}
  fms: {told: [rank]}
  ransac: {told: [rank]}
  spca: {told: [rank]}
  tyler: {}
  cop: {}
  rx: {}
m: 30
k: 10
data:
  wider:
    model: planted
    n2: ${sized:[300,600],[1000,3000,10000,30000,100000],[1000,3000,10000,30000,100000,300000,1000000]}
  taller:
    model: planted
    n1: ${sized:[30,60],[30,100,300,1000,3000],[30,100,300,1000,3000,10000,30000]}
metric: seconds
size: {trials: "${sized:1,3,3}"}
n_jobs: 1
figure: {x: [n1, n2], log: [x, seconds]}
