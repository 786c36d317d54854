options(warn = 2)

bytes <- function(hex) {
  starts <- 2 * seq_len(nchar(hex) / 2)
  if (hex == "") raw() else as.raw(strtoi(substring(hex, starts - 1, starts), 16))
}
as_text <- function(hex) {
  text <- vapply(hex, function(x) if (x == "-") NA_character_ else rawToChar(bytes(x)), "")
  Encoding(text) <- "UTF-8"
  unname(text)
}
as_number <- function(hex) readBin(bytes(paste(hex, collapse = "")), "double", length(hex))
as_boolean <- function(hex) as.logical(as_number(hex))
as_date <- function(hex) .POSIXct(as_number(hex), tz = "Asia/Tokyo")
as_time <- function(hex) as.difftime(as_number(hex) / 3600, units = "hours")

tokens <- function(answers) {
  if (!is.character(answers)) return(ifelse(is.na(answers), "nan", sprintf("%.17g", answers + 0)))
  hex <- vapply(enc2utf8(answers), function(text) paste(charToRaw(text), collapse = ""), "")
  ifelse(is.na(answers), "none", paste0("t", hex))
}

input <- file("stdin", "r")

run <- function(file, n_rows, names, readers) {
  source(file, local = TRUE)
  cells <- matrix(readLines(input, n_rows * length(names)), n_rows, byrow = TRUE)
  data <- data.frame(row.names = seq_len(n_rows))
  for (i in seq_along(names)) data[[i]] <- readers[[i]](cells[, i])
  names(data) <- as_text(names)
  lines <- function(data) {
    shares <- if (exists("predict_tree_proba", inherits = TRUE)) predict_tree_proba(data)
    nodes <- if (exists("predict_tree_leaf", inherits = TRUE)) predict_tree_leaf(data)
    table <- matrix(c(tokens(predict_tree(data)), tokens(as.numeric(c(shares, nodes)))), nrow(data))
    apply(table, 1, paste, collapse = " ")
  }
  one_line <- function(i) tryCatch(lines(data[i, , drop = FALSE]), error = function(e) "error")
  writeLines(tryCatch(lines(data), error = function(e) vapply(seq_len(n_rows), one_line, "")))
}
