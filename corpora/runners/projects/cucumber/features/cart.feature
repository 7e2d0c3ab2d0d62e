Feature: Cart
  Scenario: Adds an item...
    Given a cart
    Then it holds 0

  Scenario: Rounds
    Given a cart
    Then it holds 3
    And a cart

  Scenario: Ships
    Given a network
