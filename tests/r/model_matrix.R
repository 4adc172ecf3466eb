# Usage: Rscript model_matrix.R DATA.csv < formulas
# Prints a line of JSON for each formula: its design as rstanarm builds it, or null on an error.
library(splines)

format_array <- function(items) paste0("[", paste(items, collapse = ","), "]")
format_numbers <- function(x) format_array(sprintf('"%.17g"', x))

format_design <- function(formula, data) {
  frame <- model.frame(as.formula(formula), data, na.action = na.omit, drop.unused.levels = TRUE)
  design <- model.matrix(attr(frame, "terms"), frame)
  sprintf(
    '{"rows":%s,"names":%s,"columns":%s,"offset":%s}',
    format_array(rownames(frame)),
    format_array(encodeString(colnames(design), quote = '"')),
    format_array(vapply(seq_len(ncol(design)), function(j) format_numbers(design[, j]), "")),
    format_numbers(model.offset(frame))
  )
}

data <- read.csv(commandArgs(trailingOnly = TRUE)[1], encoding = "UTF-8")
for (formula in readLines(file("stdin"), encoding = "UTF-8")) {
  writeLines(tryCatch(suppressWarnings(format_design(formula, data)), error = function(e) "null"))
}
