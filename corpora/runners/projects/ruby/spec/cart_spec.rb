RSpec.describe "cart" do
  it("adds") { expect(1).to eq 1 }
  it("rounds") { expect(2.5).to eq 3 }
  xit("ships") {}
  it("refunds") { pending "not yet"; raise "no money" }

  context "with a coupon" do
    it("applies") { puts "warming up" }
    it("adds") {}
    it("expires") { raise ArgumentError, "no date" }
  end

  context("when empty") { it("costs nothing") {} }
end

RSpec.describe("stock") { it("counts - twice") {} }
