# Flexible discriminant analysis on MARS basis functions, tuned by cross-validated AUC.
suppressMessages({library(earth); library(mda)})
train <- read.csv("train.csv")
test <- read.csv("test.csv")
folds <- read.csv("folds.csv")  # one column a fold, with 1 for its held-out rows
x <- as.matrix(train[names(train) != "y"])

auc <- function(y, score) {
  (sum(rank(score)[y == 1]) - sum(y) * (sum(y) + 1) / 2) / (sum(y) * sum(1 - y))
}

# With two classes, FDA ranks rows as MARS on the 0/1 class does. So one forward pass a fold
# serves every number of terms.
profile <- NULL
for (degree in 1:2) for (held in folds) {
  full <- earth(x[held == 0, ], train$y[held == 0], degree = degree, pmethod = "backward", penalty = -1)
  basis <- model.matrix(full, x, which.terms = seq_len(nrow(full$dirs)))
  for (terms in 2:30) {
    kept <- full$prune.terms[min(terms, nrow(full$prune.terms)), ]
    kept <- kept[kept > 0]
    weights <- lm.fit(basis[held == 0, kept], train$y[held == 0])$coefficients
    score <- basis[held == 1, kept] %*% ifelse(is.na(weights), 0, weights)
    profile <- rbind(profile, data.frame(degree, terms, auc = auc(train$y[held == 1], score)))
  }
}
profile <- aggregate(auc ~ degree + terms, profile, mean)
best <- profile[which.max(profile$auc), ]

train$y <- factor(train$y)
fit <- fda(y ~ ., train, method = earth, degree = best$degree, nprune = best$terms)
uses <- colSums(fit$fit$dirs[fit$fit$selected.terms, , drop = FALSE] != 0) > 0
write.csv(profile, "profile.csv", row.names = FALSE)
write.csv(data.frame(score = predict(fit, test, type = "posterior")[, "1"]), "scores.csv", row.names = FALSE)
write.csv(data.frame(column = names(uses)[uses]), "columns.csv", row.names = FALSE)
