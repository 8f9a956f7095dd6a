"""One package for each kind of study; `mdlsweep.sweep.protocol` says what it holds."""
