/* Prints how many bytes of heap a million calls, and then a million failures, leave behind. */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "doeye_caml.h"

static tensor matrix;

static void expect(int status, int wanted) {
  if (status != wanted) {
    fprintf(stderr, "status %d: %s\n", status, myerr);
    exit(1);
  }
}

static void four_calls(long unused) {
  tensor sum, solved[2], *rows;
  scalar two;
  int64_t count;
  expect(atg_add(&sum, matrix, matrix), 0);
  expect(ats_int(&two, 2), 0);
  expect(aten_unbind_int(&rows, &count, sum, 0), 0);
  expect(atg_solve(solved, sum, matrix), 0);
  while (count--) at_free(rows[count]);
  torchart_free(rows);
  at_free(solved[0]), at_free(solved[1]), at_free(sum), ats_free(two);
}

static void *fail_once(void *unused) {
  expect(at_dim(NULL, NULL), 1);
  return NULL;
}

/* No two messages are alike, none is flushed, and now and then a whole thread comes and goes. */
static void one_failure(long number) {
  tensor result;
  pthread_t thread;
  if (number % 10 == 0) {
    expect(atg_select(&result, matrix, 0, number + 2), 1);
  } else {
    expect(at_float_vec(&result, NULL, 0, 1000 + number), 1);
  }
  if (number % 200 == 0) {
    pthread_create(&thread, NULL, fail_once, NULL);
    pthread_join(thread, NULL);
  }
}

static long growth(void (*body)(long), long times) {
  long number, before;
  for (number = 0; number < 10000; ++number) body(number);
  before = mallinfo2().uordblks;
  for (number = 0; number < times; ++number) body(number);
  return mallinfo2().uordblks - before;
}

int main(void) {
  const double values[] = {1, 2, 3, 4};
  const int64_t sizes[] = {2, 2};
  expect(at_tensor_of_data(&matrix, values, sizes, 2, 8, 7), 0);
  printf("%ld ", growth(four_calls, 250000));
  printf("%ld\n", growth(one_failure, 1000000));
  return 0;
}
