# MARS of degree 2, by its own pruning and within each budget of terms. Classes get a logistic
# link; three or more share their terms, and each is fitted against the rest.
suppressMessages(library(earth))
train <- read.csv("train.csv")
test <- as.matrix(read.csv("test.csv"))
task <- read.csv("task.csv")$task
x <- as.matrix(train[names(train) != "y"])
y <- if (task == "multiclass") factor(train$y) else train$y
link <- if (task == "regression") NULL else list(family = binomial)
fits <- scores <- NULL
for (budget in c(NA, read.csv("budgets.csv")$budget)) {
  nprune <- if (is.na(budget)) NULL else budget + 1  # earth counts the intercept
  time <- system.time(fit <- suppressWarnings(earth(x, y, degree = 2, nprune = nprune, glm = link)))
  fits <- rbind(fits, data.frame(budget, terms = length(fit$selected.terms) - 1, seconds = time[[1]] + time[[2]]))
  scores <- cbind(scores, predict(fit, test, type = "link"))
}
write.csv(fits, "fits.csv", row.names = FALSE)
write.csv(scores, "scores.csv", row.names = FALSE)
