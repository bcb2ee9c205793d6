study: scaling.Scaling
title: Measurements that ACOS needs
caption: The fewest measurements that give the exact set nine times in ten, as each of n2, r and k grows.
methods: {acos: {}}
r: ${sized:[2,4],[1,2,4,8,16],[1,2,4,8,16]}
k: ${sized:[10],[5,10,20,40,80],[5,10,20,40,80]}
n2: ${sized:[300],[500,1000,2000,4000,8000],[500,1000,2000,4000,8000]}
search: [m, gamma, p]
metric: exact
confirm: true
resolution: ${sized:2,1.15,1.05}
size: {trials: "${sized:1,10,100}"}
