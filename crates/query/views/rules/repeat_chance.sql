-- The most chance that a test which fails at random repeats `failed_again` failures and `passed_again` passes when asked.
power(CAST(failed_again AS DOUBLE) / greatest(failed_again + passed_again, 1), CAST(failed_again AS DOUBLE))
    * power(CAST(passed_again AS DOUBLE) / greatest(failed_again + passed_again, 1), CAST(passed_again AS DOUBLE))
