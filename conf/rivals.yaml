title: The paper's methods and ours beside six baselines
caption: Each line is where half of the trials succeed; a method succeeds below it. SACOS and the baselines see the same sketch.
methods:
  acos: {p: 300, gamma: 0.2, lam: [0.3, 0.4, 0.5]}
  sacos: {gamma: 0.2, lam: [0.3, 0.4, 0.5]}
  adaptive: {budget: 6300}
  adaptive at 30%: {method: adaptive, budget: 30000}
  fms: {told: [rank]}
  ransac: {told: [rank]}
  spca: {told: [rank]}
  tyler: {}
  cop: {columns: [15, 30, 60]}
  rx: {}
m: 30
r: ${sized:[2,12],[1,4,8,12,16,20,24,28,32],'range(1,36,2)'}
k: ${sized:[10,300],[10,40,70,100,200,300,400,500,600,700,800,900,980],[2,10,20,40,60,80,100,150,200,250,300,350,400,450,500,550,600,650,700,750,800,850,900,950,980]}
size: {trials_in_doubt: "${sized:null,null,20}"}
also_draw: ${sized:[],[exact],[exact]}
figure: {kind: boundary, x: r, y: k, best: [lam, columns]}
