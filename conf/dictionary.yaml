title: Outlier Pursuit with a dictionary
caption: Outliers are mixtures of d known atoms. Knowing them lets Outlier Pursuit work at high ranks.
methods:
  dictionary OP: {method: op, told: [sigma, dictionary], lam: "${sized:[3],[2.5,3,3.5,4,4.5,5],[2.5,3,3.5,4,4.5,5]}"}
  op: {lam: "${sized:[0.32],[0.25,0.28,0.32,0.36,0.4],[0.25,0.28,0.32,0.36,0.4]}"}
r: ${sized:[5,50],[5,20,35,50,65,80,100],'range(5,101,5)'}
k: ${grid:50,950,50}
atoms: [50, 150]
unit_columns: true
# Scores can be separated though the method flags every column, or none, so the set is judged.
metric: exact
tol: ${sized:1e-3,1e-3,1e-6}
size: {trials: "${sized:1,1,2}"}
