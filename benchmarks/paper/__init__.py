"""The experiments of Görnitz, Kloft, Rieck and Brefeld, *Toward Supervised Anomaly Detection*, JAIR 46, 2013."""
