# MARS of degree 2 with a logistic link: by its own pruning, and within each budget of terms.
suppressMessages(library(earth))
train <- read.csv("train.csv")
test <- as.matrix(read.csv("test.csv"))
x <- as.matrix(train[names(train) != "y"])
fits <- scores <- NULL
for (budget in c(NA, 3, 5, 10, 20)) {
  nprune <- if (is.na(budget)) NULL else budget + 1  # earth counts the intercept
  time <- system.time(fit <- suppressWarnings(
    earth(x, train$y, degree = 2, nprune = nprune, glm = list(family = binomial))
  ))
  fits <- rbind(fits, data.frame(budget, terms = length(fit$selected.terms) - 1, seconds = time[[1]] + time[[2]]))
  scores <- cbind(scores, predict(fit, test, type = "link"))
}
write.csv(fits, "fits.csv", row.names = FALSE)
write.csv(scores, "scores.csv", row.names = FALSE)
