//! Reads delimited text, LIBSVM, ARFF and KEEL files for twinsvm.
